"""What `pull` and `mv` share: the project's files, edited in memory and compiled before anything is written."""
