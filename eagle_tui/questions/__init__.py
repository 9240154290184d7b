"""Questions with known answers: reading them, asking them, grading, and keeping the runs."""
