"""What the planner needs to know about configurations."""
