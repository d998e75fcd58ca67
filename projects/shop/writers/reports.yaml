kind: config
component: keboola.wr-db-pgsql
name: Reporting database
folder: Shop
configuration:
  parameters:
    db:
      host: ${var.warehouse_host}
      port: 5432
      database: reports
      schema: shop_${env.name}
      user: keboola
      "#password": "{{ vault.reports_password }}" # see vault/settings.yaml
rows:
  - key: daily-revenue
    name: Daily revenue
    configuration:
      storage:
        input:
          tables:
            - source: ${ref.table.daily_revenue.id}
              destination: ${ref.table.daily_revenue.id}.csv
      parameters:
        tableId: ${ref.table.daily_revenue.id}
        dbName: daily_revenue
        items:
          - {name: day, dbName: day, type: date}
          - {name: country, dbName: country, type: text}
          - {name: orders, dbName: orders, type: integer}
          - {name: revenue, dbName: revenue, type: decimal, size: "12,2"}
  - key: segments
    name: Customer segments
    configuration:
      storage:
        input:
          tables:
            - source: ${ref.bucket.shop.id}.segments
              destination: ${ref.bucket.shop.id}.segments.csv
      parameters:
        tableId: ${ref.bucket.shop.id}.segments
        dbName: segments
        items:
          - {name: customer_id, dbName: customer_id, type: integer}
          - {name: segment, dbName: segment, type: text}
