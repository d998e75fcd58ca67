"""Where each value of a configuration or a flow comes from."""
