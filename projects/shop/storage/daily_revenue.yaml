kind: table
bucket: ${ref.bucket.shop.id}
description: Paid orders, by day and country.
# `validate` compares the key and the names with revenue.yaml and revenue.sql.
primary_key: [day, country]
columns:
  - {name: day, type: DATE}
  - {name: country, type: VARCHAR(100)}
  - {name: orders, type: INTEGER}
  - {name: revenue, type: "NUMBER(12,2)"}
