"""Parses YAML and JSON, and explains the mistakes in them."""
