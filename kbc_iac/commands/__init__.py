"""What each command does, apart from reading options and printing. The command line and the Python API call it."""
