"""`kbc-iac test`: reads `*.test.yaml` files, simulates each case, and compares the run with what is expected."""
