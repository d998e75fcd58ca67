"""Turns Keboola's JSON into the YAML of a file, with short forms such as `blocks:`. It is the reverse of load/."""
