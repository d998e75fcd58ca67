"""Plans and drift as GitHub-flavoured Markdown that fits one comment."""

from kbc_iac.render.markdown.reports import drift_markdown, plans_markdown

__all__ = ["drift_markdown", "plans_markdown"]
