"""`kbc-iac pull`: updates the files to match Keboola. Start reading at plan_pull.py. Nothing here writes to Keboola."""
