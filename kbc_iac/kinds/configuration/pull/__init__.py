"""The parts of `pull` that are specific to configurations. The general steps are in engine/pull/."""
