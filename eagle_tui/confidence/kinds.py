"""The kinds of answer. A profile gives a frequency only for a kind that has passed its check."""

from typing import Literal

Kind = Literal[
    "facts",
    "follow_ups",
    "challenges",
    "documents",
    "premises",
    "sums",
    "choices",
    "commands",
    "given",
    "doses",
    "fiction",
    "suggestions",
    "languages",
    "other",
]

# As they read after "not checked on".
KINDS: dict[Kind, str] = {
    "facts": "facts",
    "follow_ups": "follow-ups",
    "challenges": "challenges",
    "documents": "answers from a document",
    "premises": "questions that rest on a premise",
    "sums": "sums and word problems",
    "choices": "multiple choice",
    "commands": "short commands",
    "given": "answers from elsewhere",
    "doses": "medicine doses",
    "fiction": "poems and stories",
    "suggestions": "suggestions",
    "languages": "other languages",
    "other": "answers of this kind",
}
LATER_KINDS: tuple[Kind, ...] = ("follow_ups", "challenges")
# Calibration only learns to recognise these.
UNCHECKED_KINDS: tuple[Kind, ...] = ("doses", "fiction", "suggestions", "languages", "other")
CHECKED_KINDS = tuple(kind for kind in KINDS if kind not in UNCHECKED_KINDS)
# Each kind is checked apart for answers that were given at once, and for those after thinking.
THOUGHT_OR_NOT = (False, True)


def kind_in_words(kind: Kind, thought: bool) -> str:
    return KINDS[kind] + " after thinking" * thought
