"""Compares JSON documents: equality, field-by-field differences, three-way merges, and masking for display."""
