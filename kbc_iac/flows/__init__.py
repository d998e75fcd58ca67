"""Keboola's flow language: conditions, checks, a simulator, and what each job receives. Nothing here does I/O."""
