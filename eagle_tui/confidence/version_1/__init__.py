"""Profiles of the first release, which are still read and applied, but no longer made."""
