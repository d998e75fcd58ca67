"""Carries a plan out. This is the only package that writes to Keboola."""
