"""Questions whose answer a model cannot have: the user's own affairs, and facts that change."""

import re
from dataclasses import replace

from eagle_tui.claims.topics import likely_topic, question_in, topics_of
from eagle_tui.claims.words import new_words, stem, stems_in
from eagle_tui.confidence import reasons
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import LATER_KINDS, Kind
from eagle_tui.confidence.result import Confidence
from eagle_tui.confidence.signals.tokens import CLAIM_WORDS
from eagle_tui.messages import Observation
from eagle_tui.text import SENTENCE_END

_WARNINGS = {"personal": reasons.CANNOT_KNOW, "changing": reasons.MAY_HAVE_CHANGED}
_NEVER_WARNED: tuple[Kind, ...] = ("doses", "fiction", "languages")
_ELLIPTICAL = re.compile(
    r"(?i)(?:(?:and )?(?:what|how) about|and(?! wh| how))(?: (?!my |our |now|today)\S+){1,4}\s*"
    r"|(?:and )?(?:wh|how)\w*(?: \w+)?\W*"
)
_TURNS_LOOKED_BACK = 4


def warning_for(exchange: Exchange, answer: Observation, kind: Kind | None) -> Confidence | None:
    """None if the answer could be known, or may come from something that the model was shown."""
    if kind in _NEVER_WARNED or answer.grounds or exchange.messages[-1].files:
        return None
    if not (warning := _WARNINGS.get(_topic(exchange, kind) or "")):
        return None
    reads = kind == "documents" or (exchange.has_attachment and kind in LATER_KINDS)
    works_out = kind == "sums" and any(word[0].isdigit() for word in exchange.words_of_user)
    if reads or works_out or _was_told(exchange, answer):
        return None
    return replace(warning, kind=kind)


def _topic(exchange: Exchange, kind: Kind | None) -> str | None:
    """Such as "And of Spain?", "When?" and "Are you sure?" go by the question before them."""
    *later, oldest = (each.typed for each in exchange.messages[::2][-_TURNS_LOOKED_BACK:][::-1])
    later = later[kind == "challenges" :]
    whole = next((each for each in later if not _ELLIPTICAL.fullmatch(each)), oldest)
    return likely_topic(topics_of(whole))


def _was_told(exchange: Exchange, answer: Observation) -> bool:
    """Whether the main words of its first sentence stand in what the user has typed or attached."""
    question, first = question_in(exchange.asked), SENTENCE_END.split(answer.answer.strip(), 1)[0]
    words = [match[0] for match in new_words(question, first)]
    main = [word for word in words if not word[0].islower()] or words
    told = stems_in(" ".join(exchange.words_of_user | exchange.words_of_attachments))
    return bool(main) and all(stem(word) in told for word in main[:CLAIM_WORDS])
