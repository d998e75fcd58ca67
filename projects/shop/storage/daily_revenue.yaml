kind: table
bucket: ${ref.bucket.shop.id}
description: Paid orders, by day and country.
# Keep the key in step with the output mapping in revenue.yaml: a job replaces the table's key with its own.
primary_key: [day, country]
# These are the names and types that revenue.sql writes. A column that it does not write fails the load.
columns:
  - {name: day, type: DATE}
  - {name: country, type: VARCHAR(100)}
  - {name: orders, type: INTEGER}
  - {name: revenue, type: "NUMBER(12,2)"}
