kind: table
id: out.c-reporting.raw
primary_key: []
columns: [id, {name: body}]
