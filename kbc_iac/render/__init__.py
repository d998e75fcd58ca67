"""Shows a plan, which arrives with its secrets masked: in a terminal, as Markdown, JSON or Mermaid."""
