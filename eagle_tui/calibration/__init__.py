"""Making a profile: gathering answers, fitting, and validating on held-out questions."""
