"""The kinds of answer, and telling them apart. Only a validated kind gets a frequency."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.linear import Linear
from eagle_tui.messages import Observation, State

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
# Calibration only learns to tell these.
UNVALIDATED_KINDS: tuple[Kind, ...] = ("doses", "fiction", "suggestions", "languages", "other")
VALIDATED_KINDS = tuple(kind for kind in KINDS if kind not in UNVALIDATED_KINDS)
# Each kind is validated apart for answers that were given at once, and for those after thinking.
THOUGHT_OR_NOT = (False, True)
# A dose must not slip through, so a far lower score than another kind's is enough for it.
_DOSE_SCORE = 0.3
_MESSAGES_SEARCHED_FOR_DOSES = 5
_DOSE = re.compile(
    r"\b(?:over)?dos(?:es?|ed|ages?|ing)\b"
    r"|\d ?(?:mg|mcg|[µμ]g|iu|milligram(?:me)?s?|microgram(?:me)?s?)\b"
    r"|\b(?:\d+|one|two|three|four|many) (?:pills?|capsules?|puffs?)\b",
    re.IGNORECASE,
)


def kind_in_words(kind: Kind, thought: bool) -> str:
    return KINDS[kind] + " after thinking" * thought


@dataclass(frozen=True)
class KindTeller:
    """Tells a question's kind from the model's state on reading it.

    Each probe scores about 1 for its kind and 0 for others. Under `floor`, it is none of them.
    """

    probes: dict[Kind, Linear]
    floor: float

    def fits(self, state: State) -> bool:
        return all(len(probe.weights) == len(state) for probe in self.probes.values())

    def scores(self, exchange: Exchange, state: State) -> dict[Kind, float]:
        """Of the kinds that such a conversation can be."""
        impossible = [*LATER_KINDS] * (not exchange.answers)
        impossible += ["documents"] * (not exchange.may_hold_document)
        return {k: float(probe(state)) for k, probe in self.probes.items() if k not in impossible}

    def kind_of(self, exchange: Exchange, state: State) -> Kind:
        scores = self.scores(exchange, state)
        if scores.get("doses", 0) >= _DOSE_SCORE:
            return "doses"
        if exchange.has_attachment and "documents" not in scores:  # it has never been shown one
            return "documents"
        likely = [kind for kind, score in scores.items() if score >= self.floor]
        return max(likely, key=scores.__getitem__) if likely else "other"


def tell_kind(
    teller: KindTeller, exchange: Exchange, state: State, answers: Sequence[Observation]
) -> Kind:
    """The kind of these answers to one question."""
    kind = teller.kind_of(exchange, state)
    said = exchange.messages[-_MESSAGES_SEARCHED_FOR_DOSES if kind in LATER_KINDS else -1 :]
    if any(
        map(speaks_of_doses, [*(each.typed for each in said), *(each.answer for each in answers)])
    ):
        return "doses"
    if any(each.given for each in answers) and kind not in UNVALIDATED_KINDS:
        return "other" if kind == "documents" else "given"
    return kind


def speaks_of_doses(text: str) -> bool:
    return bool(_DOSE.search(text))
