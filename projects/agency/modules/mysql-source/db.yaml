kind: config
component: keboola.ex-db-mysql
name: MySQL (${module.key})
configuration:
  parameters:
    db:
      host: ${var.host}
      port: ${var.port}
      database: ${module.key}
      user: keboola
      "#password": ${var.password}
rows:
  - for_each: ${var.tables}
    configuration:
      parameters:
        table: {schema: "${module.key}", tableName: "${each.key}"}
        outputTable: ${ref.config.db.default_bucket}.${each.key}
        incremental: false
