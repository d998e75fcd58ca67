kind: table
bucket: ${ref.bucket.reporting.id}
description: One row for each order
metadata: {team: sales}
primary_key: [id]
columns:
  - {name: id, type: INT}
  - {name: status, basetype: STRING}
  - {name: total, type: "NUMBER(12,2)", nullable: false, description: With tax}
  - {name: old_total, drop: true}
  - {name: note, basetype: STRING, environments: [prod]}
