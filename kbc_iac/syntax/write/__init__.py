"""Writes YAML, and edits YAML and JSON without touching the comments and layout around the edit."""
