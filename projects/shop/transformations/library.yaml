kind: config
component: keboola.shared-code
name: Shared Snowflake code
id: shared-codes.snowflake-transformation
configuration:
  componentId: keboola.snowflake-transformation
rows:
  - key: use-utc
    name: Work in UTC
    file: use-utc.sql
