"""Parses and writes the text of YAML, JSON and code files. Nothing here reads or writes the disk."""
