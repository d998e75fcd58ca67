"""Reads the configurations of a branch, and works out what was last applied to each."""
