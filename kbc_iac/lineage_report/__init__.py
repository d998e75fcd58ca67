"""The `lineage` command: one view of how data moves through the projects, and the four formats that print it."""
