"""The words of an answer's claim, each with its doubt. A copied word keeps its first doubt."""

import re
from dataclasses import dataclass

from eagle_tui.claims.words import new_words, overlooked_names, stem, stems_in
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import LATER_KINDS, Kind
from eagle_tui.confidence.signals.tokens import CLAIM_WORDS, Word, measured_word, thought_words
from eagle_tui.messages import EarlierAnswer, Observation

# What a model says around its claim, above all when it is challenged.
_COURTESY_TEXT = """
absolutely accurate according apologies apologize certainly clarify confident confirm confusion
definitely double check earlier error final incorrect information knowledge mistake previous
provided response right sorry sure thank wrong based file passage text txt states mentioned
"""
_COURTESIES = frozenset(_COURTESY_TEXT.split())
_AFFIRMS = re.compile(
    r"(?i)(?:yes|absolutely|indeed|I(?:'m| am) (?:quite |very )?(?:sure|certain|confident))\b"
)
_AFFIRMING_WORDS = 8
_QUESTIONS_LOOKED_BACK = 3


@dataclass(frozen=True)
class ClaimWords:
    """`source` counts back to the first earlier answer that held its main words: 1 is the last.

    `matches` are where its words stand in the answer, in answer to what was `asked`.
    """

    words: list[Word]
    source: int | None
    matches: list[re.Match[str]]
    asked: str


def only_affirms(answer: str) -> bool:
    """Such as "Yes, I am sure", which stands or falls with the answer before it."""
    words = (word[0] for word in new_words("", answer))
    names = [word for word in words if not word[0].islower() and word.casefold() not in _COURTESIES]
    return bool(_AFFIRMS.match(answer)) and not names and len(answer.split()) <= _AFFIRMING_WORDS


def earlier_answers(exchange: Exchange, observation: Observation) -> list[EarlierAnswer]:
    """One for each of the exchange's answers."""
    count = len(exchange.answers)
    known = [*[EarlierAnswer()] * count, *observation.earlier]
    return known[len(known) - count :]


def claim_of(exchange: Exchange, observation: Observation, kind: Kind) -> ClaimWords:
    asked, in_document = exchange.asked, set[str]()
    if kind == "documents":
        asked, document = exchange.question_and_document
        in_document = stems_in(document)
    elif kind in LATER_KINDS:
        asked = "\n".join(each.typed for each in exchange.messages[::2][-_QUESTIONS_LOOKED_BACK:])
    matches = _claiming_words(asked, observation.answer)
    matches = [match for match in matches if match[0].casefold() not in _COURTESIES]
    words = [measured_word(match[0], observation.tokens_in(*match.span())) for match in matches]
    thought = thought_words(observation)
    words = [word.no_surer_than(thought.get(stem(word.text), word)) for word in words]
    firsts = _first_uses(exchange, observation, {stem(word.text) for word in words} - in_document)
    copied = {word.text: firsts[stem(word.text)] for word in words if stem(word.text) in firsts}
    for index, word in enumerate(words):
        if word.text in copied:
            words[index] = word.no_surer_than(copied[word.text][1])
    fresh = [word for word in words if word.text not in copied]
    if kind == "follow_ups" and any(word.is_name for word in fresh):
        words = fresh  # what it copies is then its subject, and not its claim
        matches = [match for match in matches if match[0] not in copied]
    main = [word for word in words[:CLAIM_WORDS] if word.is_name] or words[:CLAIM_WORDS]
    sources = [copied[word.text][0] for word in main if word.text in copied]
    source = max(sources) if main and len(sources) == len(main) else None
    return ClaimWords(words, source, matches, asked)


def _claiming_words(asked: str, answer: str) -> list[re.Match[str]]:
    """Where the new words hold no name or number, one may have been overlooked."""
    words = new_words(asked, answer)
    if all(word[0][0].islower() for word in words):
        words = sorted([*words, *overlooked_names(asked, answer)], key=re.Match.start)
    return words


def _first_uses(
    exchange: Exchange, observation: Observation, stems: set[str]
) -> dict[str, tuple[int, Word]]:
    """By stem: how many answers back a word first stood, and how it was measured there."""
    firsts: dict[str, tuple[int, Word]] = {}
    known = earlier_answers(exchange, observation)
    for index, (text, earlier) in enumerate(zip(exchange.answers, known, strict=True)):
        read = Observation(text, tokens=earlier.tokens)
        for match in new_words("", text) if stems & stems_in(text) else ():
            if (key := stem(match[0])) in stems and key not in firsts:
                word = measured_word(match[0], read.tokens_in(*match.span()))
                firsts[key] = len(known) - index, word
    return firsts
