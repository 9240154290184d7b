"""Answers and facts as the numbers that profiles weigh."""
