"""`kbc-iac mv`: renames a resource or a part in the files, without changing anything in Keboola."""
