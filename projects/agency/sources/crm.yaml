kind: module
source: ../modules/mysql-source
inputs:
  host: ${var.db_host}
  password: ${secret.DB_PASSWORD}
  tables: [contacts]
  alerts: ${var.alerts}
