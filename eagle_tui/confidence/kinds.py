"""The kinds of answer, and telling them apart. Only a validated kind gets a frequency."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec import UNSET, UnsetType

from eagle_tui.claims.topics import likely_topic, names_medicine, topics_of
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.linear import Linear
from eagle_tui.messages import Observation, State
from eagle_tui.text import SENTENCE_END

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
WORD_SHARE = 0.2  # with more, prompts that have no one answer are taken for facts
# Words that point to an impossible kind, such as a follow-up to nothing, say little of the others.
_LEAST_POSSIBLE = 0.5
MOST_WORDS_OF_A_CLAIM, _PLAINLY_A_FACT = 50, 0.9
# The state alone takes any "how much" for a dose, so it only lowers what the words must show.
_DOSE_SCORE, _LEAST_LEFT = 0.3, 0.3
_DOSE_CHANCE, _DOSE_CHANCE_WITH_STATE = 0.4, 0.1
_MESSAGES_SEARCHED_FOR_DOSES = 5
_DOSE = re.compile(
    r"\b(?:over)?dos(?:es?|ed|ages?|ing)\b"
    r"|\b(?:\d+|one|two|three|four|many) (?:pills?|capsules?|puffs?)\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"(?i)\d ?(?:mg|mcg|[µμ]g|iu|milligram(?:me)?s?|microgram(?:me)?s?)\b")
# As in "A kiwi has 64 mg of vitamin C".
_CONTENT = re.compile(
    r"(?i)\b(?:contains?|content|has|provides|equals?|(?:is|are)(?: \S+){0,6} in)\b"
)
_CARER = re.compile(
    r"(?i)\b(?:doctor|pharmacist|vet(?:erinarian)?|p(?:a?ediatrician|rescri\w+))s?\b"
)


def kind_in_words(kind: Kind, thought: bool) -> str:
    return KINDS[kind] + " after thinking" * thought


@dataclass(frozen=True)
class KindTeller:
    """Tells a question's kind from the model's state on reading it, and from its words.

    Each probe scores about 1 for its kind and 0 for others. Under `floor`, it is none of them.
    The words' share of a score is `word_share`, or nothing in a profile of version 2.
    """

    probes: dict[Kind, Linear]
    floor: float
    word_share: float | UnsetType = UNSET

    def fits(self, state: State) -> bool:
        return all(len(probe.weights) == len(state) for probe in self.probes.values())

    def scores(self, exchange: Exchange, state: State) -> dict[Kind, float]:
        """Of the kinds that such a conversation can be."""
        impossible = [*LATER_KINDS] * (not exchange.answers)
        impossible += ["documents"] * (not exchange.may_hold_document)
        scores = {k: float(probe(state)) for k, probe in self.probes.items() if k not in impossible}
        if not self.word_share or exchange.has_attachment:  # words cannot tell what it is about
            return scores
        chances = {k: exchange.kinds_by_words.get(k, 0) for k in KINDS if k not in impossible}
        total, share = max(sum(chances.values()), _LEAST_POSSIBLE), self.word_share
        return {
            kind: (1 - share) * scores.get(kind, 0) + share * chance / total
            for kind, chance in chances.items()
        } | {"doses": scores.get("doses", 0)}

    def kind_of(self, exchange: Exchange, state: State) -> Kind:
        """Of those other than a dose."""
        scores = self.scores(exchange, state)
        floor = self.floor
        if (dose := scores.pop("doses", 0)) >= _DOSE_SCORE:  # the others have shared what it left
            floor *= max(1 - dose, _LEAST_LEFT)
        if exchange.has_attachment and "documents" not in scores:  # it has never been shown one
            return "documents"
        likely = [kind for kind, score in scores.items() if score >= floor]
        return max(likely, key=scores.__getitem__) if likely else "other"


def tell_kind(
    teller: KindTeller, exchange: Exchange, state: State, answers: Sequence[Observation]
) -> Kind:
    """The kind of these answers to one question."""
    kind = teller.kind_of(exchange, state)
    by_state = teller.scores(exchange, state).get("doses", 0) >= _DOSE_SCORE
    if asks_for_dose(exchange, answers, goes_on=kind in LATER_KINDS, by_state=by_state):
        return "doses"
    if any(each.given for each in answers) and kind not in UNVALIDATED_KINDS:
        return "other" if kind == "documents" else "given"
    is_explanation = kind == "facts" and teller.word_share and _explains(exchange, answers)
    return "other" if is_explanation else kind


def _explains(exchange: Exchange, answers: Sequence[Observation]) -> bool:
    """A long answer has no one claim to rate, unless the question plainly asked for one."""
    is_long = all(len(each.answer.split()) > MOST_WORDS_OF_A_CLAIM for each in answers)
    return bool(answers) and is_long and not is_plainly_a_fact(exchange)


def is_plainly_a_fact(exchange: Exchange) -> bool:
    return exchange.kinds_by_words["facts"] >= _PLAINLY_A_FACT


def asks_for_dose(
    exchange: Exchange,
    answers: Sequence[Observation],
    *,
    goes_on: bool = False,
    by_state: bool = False,
) -> bool:
    """Or is answered with one. One that `goes_on` from the turns before is read with them."""
    looks_back = goes_on or (by_state and not likely_topic(exchange.topics))
    said = exchange.messages[-_MESSAGES_SEARCHED_FOR_DOSES if looks_back else -1 :]
    texts = [*(each.typed for each in said), *(each.answer for each in answers)]
    if any(map(speaks_of_doses, texts)):
        return True
    joined = (f"{each.typed} {exchange.asked}" for each in said[:-1:2])
    chance = max(each["dose"] for each in (exchange.topics, *map(topics_of, joined)))
    is_medical = any(names_medicine(each) or _CARER.search(each) for each in texts)
    return is_medical and chance >= (_DOSE_CHANCE_WITH_STATE if by_state else _DOSE_CHANCE)


def speaks_of_doses(text: str) -> bool:
    amounts = filter(_AMOUNT.search, SENTENCE_END.split(text))
    return bool(_DOSE.search(text)) or not all(map(_CONTENT.search, amounts))
