"""A probability for each fact in an answer."""

from collections.abc import Iterator
from dataclasses import replace

from eagle_tui.claims.spans import Span, find_spans
from eagle_tui.claims.words import words_in
from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.confidence.signals.claim import earlier_answers
from eagle_tui.confidence.signals.facts import base_of_fact, fact_signals
from eagle_tui.confidence.weighing import recomputed_sums
from eagle_tui.messages import Fact, Observation
from eagle_tui.text import SENTENCE_END

DOUBTFUL_BELOW = 0.45  # which is shown as 4 in 10, or less
_SHAKY_BELOW, _MOST_SHAKY = -1.0, 3  # in the shared base's log-odds
# Any of many names would do in a list of suggestions. One that the model cannot finish stands out.
_UNFINISHABLE_ENTROPY = 3.0
# In the others, a number is the step of a calculation, a label, an argument, or a dose.
_RECALLED_KINDS: tuple[Kind, ...] = (
    "facts",
    "follow_ups",
    "challenges",
    "documents",
    "premises",
    "suggestions",
    "other",
)


def facts_of(
    exchange: Exchange,
    answer: Observation,
    kind: Kind | None,
    record: ValidatedKind | None,
    whole: float | None = None,
) -> tuple[Fact, ...]:
    """`record` is the profile's part for single facts, if it holds for this answer. `whole` is
    the probability of the main answer.
    """
    if kind == "fiction":
        return ()
    spans = find_spans(answer.answer, exchange.words_of_user)
    is_recalled = kind in _RECALLED_KINDS and not answer.given
    record = record if is_recalled else None
    first_uses = _first_uses(exchange, answer, record)
    sentence_end = SENTENCE_END.search(answer.answer)
    main_end = sentence_end.start() if sentence_end else len(answer.answer)
    facts = {}
    by_tokens = _recalled(answer, spans, record, is_free_choice=kind == "suggestions")
    if is_recalled and record is None and kind != "suggestions":
        by_tokens = _with_shakiest_marked(answer, spans)
    for fact in by_tokens:
        words, is_main = words_in(fact.text), fact.end <= main_end
        if whole is not None and is_main and len(spans) == 1 and kind != "sums":
            fact = _rated(fact, whole)  # one claim, so one number
        elif words <= exchange.words_of_attachments:
            fact = _rated(fact, whole if is_main and kind == "documents" else None)
        elif source := next((each for said, each in first_uses if words <= said), None):
            fact = _no_surer_than(source, fact)
        elif kind == "premises":  # validation held no invented things
            fact = replace(fact, probability=None)
        facts[fact.end] = fact
    for each in recomputed_sums(exchange, answer):
        text, is_wrong = answer.answer[each.start : each.end], each.verdict == "contradicted"
        facts[each.end] = Fact(each.start, each.end, text, None, is_wrong, each.correction)
    return tuple(_apart(sorted(facts.values(), key=lambda fact: fact.start)))


def _recalled(
    answer: Observation,
    spans: list[Span],
    record: ValidatedKind | None,
    *,
    is_free_choice: bool = False,
) -> Iterator[Fact]:
    """Each by its own tokens."""
    if record is None or not all(answer.tokens_in(span.start, span.end) for span in spans):
        yield from (Fact(*span[:3]) for span in spans)
        return
    for span, signals in zip(spans, fact_signals(answer, spans), strict=True):
        probability = float(sigmoid(record.predictor.log_odds(signals)))
        if not _is_whole(answer, span):
            yield Fact(*span[:3])
        elif is_free_choice:
            yield Fact(*span[:3], None, signals["later_entropy"] >= _UNFINISHABLE_ENTROPY**0.5)
        else:
            yield Fact(*span[:3], record.shown(probability), probability < DOUBTFUL_BELOW)


def _with_shakiest_marked(answer: Observation, spans: list[Span]) -> Iterator[Fact]:
    """For a model whose facts were never validated."""
    shakiest = []
    if all(answer.tokens_in(span.start, span.end) for span in spans):
        rated = sorted(zip(map(base_of_fact, fact_signals(answer, spans)), spans, strict=True))
        shakiest = [
            span for log_odds, span in rated if log_odds < _SHAKY_BELOW and _is_whole(answer, span)
        ]
    return (Fact(*span[:3], None, span in shakiest[:_MOST_SHAKY]) for span in spans)


def _is_whole(answer: Observation, span: Span) -> bool:
    """And of a shape that the tables have: they have no amounts."""
    may_be_half = answer.finish != "stop" and span.end == len(answer.answer)
    return not may_be_half and span.shape != "amount"


def _first_uses(
    exchange: Exchange, answer: Observation, record: ValidatedKind | None
) -> list[tuple[set[str], Fact]]:
    """The facts of earlier answers, oldest first, each with its words."""
    facts = list[Fact]()
    for text, earlier in zip(exchange.answers, earlier_answers(exchange, answer), strict=True):
        read = Observation(text, tokens=earlier.tokens)
        facts += earlier.facts or _recalled(read, find_spans(text, set()), record)
    return [(words_in(fact.text), fact) for fact in facts]


def _rated(fact: Fact, probability: float | None) -> Fact:
    doubtful = probability is not None and probability < DOUBTFUL_BELOW
    return replace(fact, probability=probability, doubtful=doubtful)


def _no_surer_than(source: Fact, fact: Fact) -> Fact:
    """A model is sure of whatever it copies."""
    both = source.probability, fact.probability
    lower = None if both[0] is None or both[1] is None else min(both[0], both[1])
    return replace(fact, probability=lower, doubtful=source.doubtful or fact.doubtful)


def _apart(facts: list[Fact]) -> Iterator[Fact]:
    """The result of a sum can lie inside another span, or around one."""
    for fact, following in zip(facts, [*facts[1:], None], strict=False):
        if following is None or fact.end <= following.start or fact.correction:
            yield fact
