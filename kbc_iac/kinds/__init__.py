"""The kinds of resource that kbc-iac manages."""
