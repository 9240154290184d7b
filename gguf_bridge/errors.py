"""Failures whose text names the cause and the way out, ready to show to a user."""


class BridgeError(Exception):
    """llama.cpp, a model file or a chat template could not do what was asked."""


class OutOfMemoryError(BridgeError):
    """A model or its cache could not be allocated. A smaller placement may succeed."""


class HeadError(BridgeError):
    """The model can chat, but its layers cannot be read as logits."""


class CacheFullError(BridgeError):
    """The attention cache has no room for the batch. The cache is unchanged."""

    def __init__(self, message: str = "The model's window is full. Raise --window.") -> None:
        super().__init__(message)


class DecodeCancelledError(BridgeError):
    """The caller's cancel flag stopped a decode."""


class DecodeFailedError(Exception):
    """Not a BridgeError, since no work can go on: Metal stays broken until it is made anew."""
