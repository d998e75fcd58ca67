"""`kbc-iac pull`: from Keboola back to files. Start at plan_pull.py. Nothing here writes to Keboola."""
