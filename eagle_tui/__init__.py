"""Eagle: a terminal assistant that tells you how far to trust each answer.

The supported interfaces are the `eagle` command and `eagle_tui.api`. All else is internal.
"""
