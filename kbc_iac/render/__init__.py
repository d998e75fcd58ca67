"""Formats plans for a terminal, or as Markdown or JSON. Secrets are masked before a plan gets here."""
