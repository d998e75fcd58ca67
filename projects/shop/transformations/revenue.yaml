kind: config
component: keboola.snowflake-transformation
name: Revenue
description: Revenue by day and country, and what each customer has spent.
folder: Shop
# Keboola fills these in when a job runs, so a flow can change them from run to run.
variables:
  values:
    lookback_days: "30"
configuration:
  storage:
    input:
      tables:
        - source: ${ref.config.orders-db.default_bucket}.orders
          destination: orders
        - source: ${ref.config.orders-db.default_bucket}.customers
          destination: customers
    output:
      tables:
        - source: daily_revenue
          destination: ${ref.table.daily_revenue.id}
          primary_key: [day, country]
          incremental: true
        - source: customer_spend
          destination: ${ref.bucket.shop.id}.customer_spend
blocks:
  - name: Prepare
    codes:
      - {name: Work in UTC, shared: config.library.rows.use-utc}
  - name: Build
    codes:
      - {name: Revenue, file: revenue.sql}
