"""The GitHub Actions integration: the workflow templates, and the code behind each `kbc-iac github` step."""
