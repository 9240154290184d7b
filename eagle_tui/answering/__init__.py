"""From a question to the answer to trust: one pipeline behind every front end."""
