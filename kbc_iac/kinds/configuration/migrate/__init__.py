"""`kbc-iac migrate`: rewrites the files of legacy flows as conditional flows, and checks the result."""
