"""Attach, look up, answer, check, reroll, choose, judge.

The steps do no I/O. They yield what they need, and `assistant.py` gets it for them: for one query,
or for many in a batch.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from eagle_tui.answering.attaching import Excerpted
from eagle_tui.answering.choosing import choose
from eagle_tui.answering.from_files import (
    is_a_sum,
    is_worth_a_look,
    no_answer,
    wants_unaided,
    with_instruction,
)
from eagle_tui.answering.from_manual import FromManual
from eagle_tui.answering.query import (
    Attempt,
    Attempting,
    Chosen,
    FactsSoFar,
    Judged,
    Origin,
    Provisional,
    Query,
    Result,
    Seconded,
    Told,
)
from eagle_tui.answering.second_reading import SecondReader
from eagle_tui.answering.shortening import for_the_rest, joined, may_shorten
from eagle_tui.answering.steps import Ask, Fit, Opinion, Search, Steps, Verify, Witness
from eagle_tui.answering.summarising import Summariser
from eagle_tui.answering.trying_again import automatic_reroll, may_look_up, wants_look_up
from eagle_tui.answering.wording import overruling
from eagle_tui.answering.working_out import WorkingOut, with_date
from eagle_tui.checks import examined
from eagle_tui.confidence.exchange import RECALLED_ANSWERS, Exchange
from eagle_tui.confidence.fact_watch import FactWatch
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import unavailable, with_confidence
from eagle_tui.engine.protocol import Delta, Planned, Rated, Request, Understood, Written
from eagle_tui.errors import CancelledError, TooLongError
from eagle_tui.library.retrieval import Finding
from eagle_tui.library.wording import NOTHING_FOUND, outdated_notice
from eagle_tui.messages import (
    NOT_THE_MODELS,
    RATING_PENDING,
    EarlierAnswer,
    Message,
    Observation,
    Source,
    with_earlier_sources,
    with_sources,
)
from eagle_tui.system.jobs import Job
from gguf_bridge.options import SEED_LIMIT

# The first of these that an answer concerns gives the second opinion.
WITNESSES: tuple[Witness, ...] = (SecondReader(), WorkingOut())
_Answer = TypeVar("_Answer", bound=Observation)
_MOST_MEASURED = 3
_NO_LIBRARY = "The library is empty. Add a folder to it with /library."
_NO_ROOM = "The library's passages do not fit the window beside this question. Raise --window."


class Pipeline:
    """For one query."""

    def __init__(
        self, query: Query, meter: Meter, job: Job, summariser: Summariser | None = None
    ) -> None:
        self._query, self._meter, self._job = query, meter, job
        self._summariser = summariser
        self._uncut: tuple[Message, ...] = ()  # for the checks, where the model read less
        self._request = query.request
        self._earlier = list(query.earlier or ())[-RECALLED_ANSWERS:]
        self._outdated, self._manual = set[Source](), FromManual()
        self._attempts: Sequence[Attempt] = ()
        self._chosen, self._notices = 0, list[str]()
        self._ties_to_latest = query.origin != "question"
        self._is_provisional = query.policy.reroll_below is not None
        self._must_not_guess = self._withholds = False

    def steps(self) -> Steps[Result]:
        query = self._query
        sources = yield from self._keep_passages()
        yield from self._attach()
        yield from self._take_rivals()
        if query.opened is not None:
            yield from self._finish(query.opened)
            return self._result
        if query.policy.check and query.origin == "question" and not sources:
            sources = yield from self._manual.passages(self._request)
        finding: Finding | None = None
        looks_up = may_look_up(query) and not any(each.is_manual for each in sources)
        if looks_up and query.origin == "question" and query.policy.look_up == "unsure":
            looks_up = not is_a_sum(self._request.question)
        if looks_up:
            finding = yield Search(query.request.messages)
        if finding and finding.is_strong and query.origin == "question":
            yield from self._files_first(finding)
        else:
            self._is_provisional |= bool(finding and finding.sources)
            if query.origin != "look_up":
                yield from self._attempt(query.origin, query.request.count, sources)
            if looks_up and not self._job.cancelled():
                yield from self._look_up(finding)
        spent = 0
        while query.origin == "question" and not self._job.cancelled():
            more, notice = automatic_reroll(query, self._result, spent)
            self._tell(notice)
            if not more:
                break
            spent += more
            yield from self._attempt("reroll", more, self._result.winner.sources)
        if self._is_provisional and self._attempts:
            self._repeat_text()
        elif self._chosen > len(query.rivals) and query.request.count == 1:
            self._job.emit(Delta(0, "", f"\n\n{overruling(self._result.winner)}"))
        return self._result

    @property
    def _result(self) -> Result:
        attempts, notices = tuple(self._attempts), tuple(self._notices)
        return Result(attempts, self._chosen, self._meter, notices, self._query.policy.check)

    def _keep_passages(self) -> Steps[tuple[Source, ...]]:
        """Earlier answers' passages serve again while their files hold them."""
        query, earlier = self._query, list(self._query.earlier or ())
        used = [each.sources for each in query.rivals] + [each.sources for each in earlier if each]
        if passages := frozenset(s for s in set(query.sources).union(*used) if not s.is_manual):
            self._outdated = yield Verify(passages)
        if self._outdated:
            self._tell(outdated_notice(self._outdated))
        for index, answer in enumerate(earlier):
            if answer:
                current = tuple(each for each in answer.sources if each not in self._outdated)
                earlier[index] = answer._replace(sources=current)
        messages = with_earlier_sources(self._request.messages, earlier)
        self._request = replace(self._request, messages=messages)
        if query.origin == "look_up" or self._outdated.isdisjoint(query.sources):
            return query.sources
        finding: Finding = (yield Search(query.request.messages)) or Finding()
        for notice in finding.notices:
            self._tell(notice)
        return finding.sources

    def _attach(self) -> Steps[None]:
        for notice in self._query.notices:
            self._tell(notice)
        cuts_text = self._query.policy.cuts_text
        if cuts_text or any(message.files for message in self._request.messages):
            cut: Excerpted | None = yield Fit(self._request, cuts_text)
            if cut:
                self._request = replace(self._request, messages=cut.messages)
                self._uncut = cut.whole
                self._tell((yield from self._summarise(cut)) or cut.notice)

    def _summarise(self, cut: Excerpted) -> Steps[str]:
        """Puts notes in the passages' place if the question is about the whole, and says so."""
        if not (self._summariser and cut.names):
            return ""
        files = next(m.files for m in cut.whole[::-1] if cut.names[0] in (f.name for f in m.files))
        notes = yield from self._summariser.steps(self._request, files, self._job)
        if notes is None:
            return ""
        self._request = replace(self._request, messages=(*cut.messages[:-1], notes.question))
        self._meter = Meter(layers=self._meter.layers, no_profile_reason=notes.verdict)
        return notes.notice

    def _take_rivals(self) -> Steps[None]:
        """One that an earlier release stored has no measurements, so the model reads it again."""
        for rival in self._query.rivals:
            old, context = rival.candidate, with_sources(self._request.messages, rival.sources)
            if not (old.is_measured or old.thinking) and old.answer and old.finish == "stop":
                asked = self._prepared(context, count=1, given=old.answer, prefill="")
                (read,) = (yield Ask(replace(asked, compares=False))).observations
                read = replace(read, given=False, seed=old.seed, temperature=old.temperature)
                old = old if self._job.cancelled() else with_confidence(read, old.confidence)
            old = replace(old, earlier=self._with_known(old.earlier))
            checked = self._examined(old, context, rival.sources)
            is_outdated = not self._outdated.isdisjoint(rival.sources)
            rival = replace(rival, candidate=checked, context=context, is_outdated=is_outdated)
            self._attempts = [*self._attempts, rival]

    def _files_first(self, finding: Finding) -> Steps[None]:
        mode, count = self._query.policy.look_up, self._request.count
        self._must_not_guess = finding.is_personal and count == 1
        self._withholds = self._must_not_guess and finding.is_doubtful
        self._is_provisional |= mode == "always" or count > 1 or self._withholds
        for notice in finding.notices:
            self._tell(notice)
        try:
            yield from self._attempt("question", count, finding.sources)
        except TooLongError:
            self._tell(_NO_ROOM * bool(finding.sources))
            self._must_not_guess = False
            yield from self._attempt("question", count, ())
            return
        if not self._job.cancelled() and wants_unaided(mode, self._result.winner, finding):
            yield from self._attempt("look_up", count, ())

    def _look_up(self, finding: Finding | None) -> Steps[None]:
        is_by_key, mode = self._query.origin == "look_up", self._query.policy.look_up
        if finding is None:
            self._tell(_NO_LIBRARY * is_by_key)
            return
        is_wanted = is_by_key or wants_look_up(mode, self._result.best, finding)
        is_wanted = is_wanted or is_worth_a_look(self._result.winner, finding)
        for notice in finding.notices:
            self._tell(notice)
        if is_wanted and finding.sources:
            self._ties_to_latest |= finding.is_strong
            try:
                yield from self._attempt("look_up", self._request.count, finding.sources)
            except TooLongError:
                self._tell(_NO_ROOM)
        elif is_wanted and not finding.failed:
            # Nobody expects their files to answer a general question.
            self._tell(NOTHING_FOUND * (is_by_key or mode == "always" or finding.is_personal))

    def _attempt(self, origin: Origin, count: int, sources: tuple[Source, ...]) -> Steps[None]:
        context, settings = with_sources(self._request.messages, sources), self._request.settings
        if settings.seed is not None:  # or each reroll would bring the same answers again
            settings = replace(settings, seed=(settings.seed + len(self._attempts)) % SEED_LIMIT)
        read = self._as_read(context, sources)
        request = self._prepared(read, settings=settings, count=count, is_reroll=origin == "reroll")
        if not self._query.policy.whole_samples and may_shorten(request, self._meter):
            request = replace(request, shortens=True)
        blank = with_confidence(Observation(""), unavailable(RATING_PENDING))
        template = Attempt(blank, sources, settings.thinking, context)
        self._job.emit(Attempting(origin, request, sources))
        self._written_at, self._meter_s = time.perf_counter(), 0.0
        rated: Rated = yield Ask(request, sources, self._listener(request, template), True)
        self._tell(_of_dropped(rated.dropped), is_about_dropped_turns=True)
        template = replace(template, dropped=rated.dropped, timing=rated.timing)
        new = yield from self._with_opinion(request, self._checked(template, rated.observations))
        meter_s = self._meter_s or time.perf_counter() - self._written_at
        self._attempts, self._chosen = self._choose([replace(a, meter_s=meter_s) for a in new])
        while self._result.best.shortened and (yield from self._finish(self._chosen)):
            pass  # the rest may have cost it the lead
        is_first = origin == "question" and not self._job.cancelled()
        if is_first and self._must_not_guess and (statement := no_answer(self._result.winner)):
            self._job.emit(Seconded())
            self._attempts, self._chosen = self._choose([statement])
        self._job.emit(Chosen(self._result))

    def _finish(self, index: int) -> Steps[bool]:
        """Write the rest of a shortened sample, and judge them all again. False if stopped."""
        attempts = list(self._attempts)
        short, sample = attempts[index], attempts[index].candidate
        request = self._prepared(self._as_read(short.context, short.sources), dropped=short.dropped)
        with suppress(CancelledError):
            (rest,) = (yield Ask(for_the_rest(request, sample))).observations
            if not self._job.cancelled():
                (attempts[index],) = self._checked(short, [joined(sample, rest)])
                self._attempts = attempts
                self._attempts, self._chosen = self._choose([])
                return True
        return False

    def _as_read(
        self, context: tuple[Message, ...], sources: tuple[Source, ...]
    ) -> tuple[Message, ...]:
        read = with_instruction(context, sources)
        return with_date(read) if self._query.policy.check else read

    def _witness(self, attempt: Attempt) -> Witness | None:
        answer, checks = attempt.candidate, self._query.policy.check
        is_own = not (answer.given or answer.steered or answer.structured)
        if not (is_own and answer.answer and self._request.scoring.enabled):
            return None
        witnesses = (self._manual, *WITNESSES)
        return next((each for each in witnesses if each.concerns(attempt, checks=checks)), None)

    def _with_opinion(self, request: Request, new: list[Attempt]) -> Steps[list[Attempt]]:
        """An outsider's own answer joins only a single one, so that N samples stay N."""
        first = new[0]
        opinion: Opinion | None = None
        if not self._job.cancelled() and (witness := self._witness(first)):
            with suppress(CancelledError):  # the answer is whole, and must not be lost
                opinion = yield from witness.opinion(request, new)
        if opinion is None:
            return new
        answers = list(opinion.answers)
        if opinion.own and len(new) == 1 and not self._has_answer(opinion.own):
            state = first.candidate.question_state
            answers.append(replace(opinion.own, question_state=state, rating=NOT_THE_MODELS))
            self._job.emit(Seconded())
        pending = first.candidate.confidence
        return [replace(first, candidate=with_confidence(each, pending)) for each in answers]

    def _has_answer(self, own: Observation) -> bool:
        known = (each.candidate for each in self._attempts)
        return any((each.author, each.answer) == (own.author, own.answer) for each in known)

    def _prepared(self, context: tuple[Message, ...], **changes: Any) -> Request:
        """With whatever more the meter needs of the engine."""
        request, meter = replace(self._request, messages=context, **changes), self._meter
        last = self._earlier[::-1][:_MOST_MEASURED]
        unknown = [back for back, each in enumerate(last, 1) if not each]
        measured = max(unknown, default=0) if meter.looks_back and request.scoring.enabled else 0
        return replace(
            request,
            measured_answers=max(request.measured_answers, measured),
            compares=request.compares or meter.compares_given,
            reroll_temperature=request.reroll_temperature or meter.reroll_temperature,
        )

    def _checked(self, template: Attempt, observations: Sequence[Observation]) -> list[Attempt]:
        new = []
        for each in observations:
            read = replace(each, earlier=self._with_known(each.earlier))
            checked = self._examined(read, template.context, template.sources)
            candidate = with_confidence(checked, template.candidate.confidence)
            new.append(replace(template, candidate=candidate))
        return new

    def _examined(
        self, answer: _Answer, context: tuple[Message, ...], sources: tuple[Source, ...]
    ) -> _Answer:
        whole = with_sources(self._uncut, sources) if self._uncut else context
        return examined(answer, whole, sources, everything=self._query.policy.check)

    def _choose(self, new: Sequence[Attempt]) -> tuple[tuple[Attempt, ...], int]:
        return choose(self._meter, [*self._attempts, *new], ties_to_latest=self._ties_to_latest)

    def _with_known(self, read: Sequence[EarlierAnswer]) -> tuple[EarlierAnswer, ...]:
        """What is known of the earlier answers, or else what the model has just read of them."""
        count = max(len(self._earlier), len(read))
        known = [*[None] * (count - len(self._earlier)), *self._earlier]
        read = [*[EarlierAnswer()] * (count - len(read)), *read]
        return tuple(each or new for each, new in zip(known, read, strict=True))

    def _listener(self, request: Request, template: Attempt) -> Callable[[Any], None]:
        """Passes the engine's events on, and adds what the meter can say by then."""
        watches = self._query.policy.watches_facts and request.scoring.enabled
        watch: FactWatch | None = None
        is_provisional = self._is_provisional or bool(self._attempts[len(self._query.rivals) :])

        def emit(event: object) -> None:
            if not (self._withholds and isinstance(event, Delta | FactsSoFar)):
                self._job.emit(Provisional(event) if is_provisional else event)

        def listen(event: object) -> None:
            nonlocal watch
            (emit if isinstance(event, Delta | Written) else self._job.emit)(event)
            if isinstance(event, Planned):
                self._tell(_of_dropped(event.dropped), is_about_dropped_turns=True)
            elif isinstance(event, Understood) and watches and not self._attempts:
                begun = Observation(
                    "",
                    temperature=request.sampling(0).temperature,
                    question_state=event.question_state,
                    earlier=self._with_known(event.earlier),
                )
                watch = FactWatch(self._meter, Exchange(request.messages), begun)
            elif isinstance(event, Delta) and watch:
                if facts := watch.add(event.thinking, event.answer, event.token):
                    emit(FactsSoFar(facts))
            elif isinstance(event, Written):
                self._written_at = time.perf_counter()
                if self._meter.needs_self_rating or template.sources:  # another may yet lead
                    return
                new = self._checked(template, event.observations)
                if not self._witness(new[0]):
                    attempts, chosen = self._choose(new)
                    best = attempts[chosen].candidate
                    if best.confidence.probability is not None and not best.shortened:
                        self._meter_s = time.perf_counter() - self._written_at
                        emit(Judged(best))

        return listen

    def _repeat_text(self) -> None:
        opening = len(self._request.opening)
        for index, each in enumerate(self._result.candidates):
            self._job.emit(Delta(index, each.thinking or "", each.answer[opening:]))
            for token in each.tokens if self._request.top_tokens is not None else ():
                self._job.emit(Delta(index, "", "", token))

    def _tell(self, notice: str, *, is_about_dropped_turns: bool = False) -> None:
        if notice and notice not in self._notices:
            self._notices.append(notice)
            self._job.emit(Told(notice, is_about_dropped_turns))


def _of_dropped(count: int) -> str:
    turns = "first turn" if count == 1 else f"first {count} turns"
    return f"The window is full: the model no longer sees the {turns}." if count else ""
