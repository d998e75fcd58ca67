"""Formats plans and drift as GitHub Markdown, short enough for one pull request comment."""

from kbc_iac.render.markdown.reports import drift_markdown, plans_markdown

__all__ = ["drift_markdown", "plans_markdown"]
