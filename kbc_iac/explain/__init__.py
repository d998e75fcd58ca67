"""`kbc-iac explain`: shows where each value of a configuration or a flow comes from."""
