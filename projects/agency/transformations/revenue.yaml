kind: config
component: keboola.snowflake-transformation
name: Revenue
configuration:
  storage:
    input:
      tables:
        - source: ${ref.module.shop.bucket}.orders
          destination: orders
    output:
      tables:
        - {source: revenue, destination: out.c-reports.revenue}
blocks:
  - name: Build
    codes:
      - {name: Revenue, file: revenue.sql}
