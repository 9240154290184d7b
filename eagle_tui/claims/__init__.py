"""What an answer says, by its text alone: words, numbers, facts, and whether two agree."""
