"""`kbc-iac mv`: renames a resource or a part in the files, so that nothing changes in any project."""
