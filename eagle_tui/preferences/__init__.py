"""The settings file, and the values that each setting may take."""
