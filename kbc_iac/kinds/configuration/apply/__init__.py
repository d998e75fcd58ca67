"""Writes configurations to Keboola."""
