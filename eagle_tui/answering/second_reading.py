"""A second reader's opinion on a short answer from the user's files."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eagle_tui.answering.from_files import rests_on_the_chat, wants_a_detail
from eagle_tui.answering.query import Attempt
from eagle_tui.answering.steps import Fetch, Opinion, Steps
from eagle_tui.answering.wording import OTHER_FILE, READER
from eagle_tui.checks import examined
from eagle_tui.checks.support import as_whole_words
from eagle_tui.claims.asking import standalone, telling_stems
from eagle_tui.claims.topics import topics_of
from eagle_tui.claims.words import stems_in
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.linear import Signals, logit, sigmoid
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.client import Helpers, helpers
from eagle_tui.library.readings import Reading, holds, new_stems, read
from eagle_tui.library.vectors import as_read
from eagle_tui.messages import Evidence, Grounds, Observation, Source
from eagle_tui.system.jobs import Job

_LEAST_SHARE = 0.002


class SecondReader:
    def concerns(self, attempt: Attempt, *, checks: bool) -> bool:
        """Even without `checks`, since the meter rests on it."""
        return wants_a_detail(attempt.context, attempt.sources) and not rests_on_the_chat(attempt)

    def opinion(self, request: Request, attempts: Sequence[Attempt]) -> Steps[Opinion | None]:
        first = attempts[0]
        question = standalone([each.typed for each in first.context[::2]])
        if (models := helpers()) is None:
            return None
        try:
            weighing = yield Fetch(lambda job: _Weighing(models, question, first.sources, job))
        except CancelledError:
            raise
        except EagleError:  # the search has told of helpers that fail
            return None
        answers = [weighing.of_model(Exchange(each.context), each.candidate) for each in attempts]
        if own := weighing.of_reader(answers[0]):
            own = examined(own, first.context, first.sources, everything=True)
            own = weighing.with_evidence(own)
        return Opinion(answers, own)


class _Weighing:
    """Stored profiles depend on every signal here. To change one, add it under a new name."""

    def __init__(self, models: Helpers, question: str, sources: Sequence[Source], job: Job) -> None:
        self._question = question
        self._readings = [read(models, question, each) for each in sources]
        self._given = [each for each in self._readings if each.source.is_given]
        texts = [as_read(each.source.attachment.name, each.source.as_read) for each in self._given]
        self._relevances = models.rerank(question, texts, job)

    def of_model(self, exchange: Exchange, answer: Observation) -> Observation:
        signals = self._signals(new_stems(self._question, answer.answer))
        signals["base"] = signals_of(exchange, answer, "documents")["base"]
        signals["entropy"] = math.log(max([0, *(each.entropy for each in answer.tokens)]) + 0.1)
        return replace(self.with_evidence(answer), grounds=Grounds("reader", signals))

    def of_reader(self, rival: Observation) -> Observation | None:
        """None if the model's answer holds it."""
        assert rival.grounds is not None
        spans = self._given[0].spans
        if not spans or holds(new_stems(self._question, rival.answer), spans[0]):
            return None
        theirs = rival.grounds.signals
        signals = self._signals(spans[0].words) | {
            f"rival_{name}": theirs[name] for name in ("held", "base", "entropy")
        }
        return Observation(spans[0].text, grounds=Grounds("reader", signals), author="reader")

    def with_evidence(self, answer: Observation) -> Observation:
        return replace(answer, evidence=(*(answer.evidence or ()), *self._evidence(answer.answer)))

    def _signals(self, said: frozenset[str]) -> Signals:
        """Mostly of the passage that these words were likeliest taken from."""

        def belief(reading: Reading) -> float:
            return reading.share_held_by(said) * float(sigmoid(reading.margin / 2))

        def likeness(reading: Reading) -> tuple[float, int]:
            return belief(reading), len(said & new_stems(self._question, reading.source.as_read))

        own = max(self._given, key=likeness)
        asked = telling_stems(self._question)
        in_line = asked & stems_in(own.line.text if own.spans else "")
        return {
            "held": logit(min(max(own.share_held_by(said), _LEAST_SHARE), 1 - _LEAST_SHARE)),
            "top_held": float(bool(own.spans) and holds(said, own.spans[0])),
            "belief": belief(own),
            "relevance": self._relevances[self._given.index(own)],
            "score": own.source.score or 0,
            "passages": float(len(self._given)),
            "asked_in_line": len(in_line) / max(len(asked), 1),
            "personal": topics_of(self._question)["personal"],
            "length": math.log1p(len(said)),
        }

    def _evidence(self, answer: str) -> Iterator[Evidence]:
        said, best = new_stems(self._question, answer), self._readings[0]
        older = [each for each in self._readings if not each.source.is_given]
        for reading in (best, *older) if best.spans else ():
            span, check = reading.spans[0], OTHER_FILE if older else READER
            if holds(said, span):
                place = as_whole_words(span.text).search(answer)
                start, end = place.span() if place else (0, len(answer))
                yield Evidence(check, start, end, "confirmed", source=reading.line)
            elif older or reading.margin >= 0:
                yield Evidence(check, 0, len(answer), "not_found", span.text, reading.line)
