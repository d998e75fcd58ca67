"""Works out who writes and who reads each table and column. No SQL is ever run."""
