"""The meter: it judges the observations that the engine makes."""
