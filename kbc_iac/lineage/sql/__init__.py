"""Reads SQL with sqlglot. That is slow to import, so only `analysis.py` may be imported at the top of a module."""
