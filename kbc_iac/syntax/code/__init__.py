"""Splits SQL and Python files into the statements that Keboola stores, and joins them again."""
