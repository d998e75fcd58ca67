kind: module
source: ../modules/mysql-source
inputs:
  host: ${var.db_host}
  # Apply reads KBC_SECRET_ACME__DB_PASSWORD for acme, and else KBC_SECRET_DB_PASSWORD.
  password: ${secret.DB_PASSWORD}
  tables: ${var.tables}
  alerts: ${var.alerts}
overrides:
  globex: # too many orders to load them all every night
    resources:
      config.db:
        rows:
          - key: orders
            configuration:
              parameters: {incremental: true, incrementalFetchingColumn: updated_at, primaryKey: [id]}
