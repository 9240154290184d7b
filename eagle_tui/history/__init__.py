"""Conversations, and their place in SQLite."""
