"""Failures that are shown to the user as one message."""


class EagleError(Exception):
    """Its text names the cause and the way out."""


class UsageError(EagleError):
    """The request itself is at fault, such as an empty question."""


class SettingError(UsageError):
    """A setting's name or value cannot be used. Whoever read it adds where it came from."""


class TooLongError(EagleError):
    """A text does not fit the model's window."""


class ChildDiedError(EagleError):
    """A child process ended in the middle of its work."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class CancelledError(EagleError):
    """The user stopped the work before there was any result."""

    def __str__(self) -> str:
        return "Stopped."
