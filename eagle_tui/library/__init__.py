"""The user's documents: reading them, indexing them, and finding passages."""
