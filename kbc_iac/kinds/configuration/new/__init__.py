"""Writes the first version of a file for `kbc-iac new`."""
