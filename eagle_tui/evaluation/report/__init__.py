"""A run's figures for people: as text, and as one HTML page with plots."""
