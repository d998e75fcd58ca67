kind: table
bucket: out.c-reporting
name: paid_orders
alias:
  source: ${ref.table.orders.id}
  columns: [id, total]
  filter: {column: status, operator: ne, values: [unpaid]}
