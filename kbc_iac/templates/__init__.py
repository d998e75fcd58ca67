"""Turns a file into what one environment sees: `for_each`, overrides and `${...}` placeholders."""
