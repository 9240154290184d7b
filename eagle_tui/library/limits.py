"""The most that one document may take."""

from eagle_tui.errors import EagleError

FILE_BYTES = 200_000_000
UNPACKED_BYTES = 200_000_000
CHARACTERS = 20_000_000
PAGES = 5_000
HEADINGS = 100_000
NESTING = 256  # anydoc has the same
SECONDS = 300
MEMORY_BYTES = 2_000_000_000

ENCRYPTED = "it is encrypted. Save a copy without the password"


class UnreadableError(EagleError):
    """Says why, as the end of a sentence about the file."""

    lasting = True


class UnreadableNowError(UnreadableError):
    """The cause is not in the file's bytes, so another try may succeed."""

    lasting = False


def require_within(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UnreadableError(f"it is over the limit of {limit:,} {unit}. Split it")
