"""Asking many questions, and the runs in which their answers are stored."""
