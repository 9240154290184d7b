"""The HTTP API of `eagle serve`."""
