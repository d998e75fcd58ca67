"""From Keboola's JSON to the short forms of a file: the inverse of load/."""
