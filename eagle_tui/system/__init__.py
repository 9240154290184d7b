"""Plumbing that knows nothing of models: processes, jobs, SQLite, files and the log."""
