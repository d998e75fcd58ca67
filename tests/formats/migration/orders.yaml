kind: config
component: keboola.ex-http
name: Orders
