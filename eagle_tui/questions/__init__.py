"""Questions with known answers: the built-in ones, question files, and grading."""
