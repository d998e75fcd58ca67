"""When two configurations are equal, how they differ, and how their changes combine."""
