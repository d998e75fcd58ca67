"""From a legacy flow to a conditional one: how its phases line up, and whether both forms behave alike."""
