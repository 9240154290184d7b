"""By their text alone: what a prompt asks, what an answer says, and whether two answers agree."""
