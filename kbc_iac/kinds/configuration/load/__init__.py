"""Compiles `kind: config` and `kind: flow` files to Keboola's JSON."""
