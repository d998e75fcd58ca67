"""Tables: typed, untyped and aliases, on Snowflake and BigQuery."""
