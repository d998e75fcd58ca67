"""What `pull` does for configurations alone. The general steps are in engine/pull/."""
