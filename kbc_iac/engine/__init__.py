"""The stages that every kind of resource goes through. They know a kind only through `kind.py`."""
