"""Reads kbc-iac.toml: the environments, their groups and their variables."""
