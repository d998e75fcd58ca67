"""Joins the stages into what a user asks for. The command line and the Python API both stand on this."""
