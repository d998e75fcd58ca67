"""Imitates Keboola's converter of legacy flows. It shares no code with kbc-iac's own, so it can test that."""
