"""A second guard for medicine doses, in case a profile takes one for another kind of answer."""

import re

_DOSE = re.compile(
    r"\b(?:over)?dos(?:es?|ed|ages?|ing)\b"
    r"|\d ?(?:mg|mcg|[µμ]g|iu|milligram(?:me)?s?|microgram(?:me)?s?)\b"
    r"|\b(?:\d+|one|two|three|four|many) (?:pills?|capsules?|puffs?)\b",
    re.IGNORECASE,
)


def speaks_of_doses(text: str) -> bool:
    return bool(_DOSE.search(text))
