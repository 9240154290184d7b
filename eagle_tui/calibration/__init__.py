"""Making a profile: gathering answers, fitting, and checking on held-out questions."""
