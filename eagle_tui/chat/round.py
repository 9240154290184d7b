"""One query for a turn, from its first token to its answers' places in the conversation."""

import time
from dataclasses import replace

import msgspec

from eagle_tui.answering.query import (
    Attempt,
    Attempting,
    Chosen,
    FactsSoFar,
    Judged,
    Origin,
    Policy,
    Provisional,
    Query,
    Result,
    Seconded,
)
from eagle_tui.answering.summarising import Summarising
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.exchange import RECALLED_ANSWERS
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.result import Candidate, unavailable, with_confidence
from eagle_tui.engine.protocol import Delta, Planned, Reading, Request, Written
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn, stamp
from eagle_tui.messages import CANCELLED, Fact, SelfRating, Source, Unrated
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import AnswerSettings
from gguf_bridge.options import SEED_LIMIT

_INTERRUPTED = Unrated("interrupted", "Eagle was closed before it scored this.")
_ENGINE_STOPPED = Unrated("engine_stopped", "The engine stopped before scoring it.")


class Round:
    """It builds the `query` for a request, and follows its events.

    `planned` is whether there is text under way. `judged` is the winner, if its probability came
    before its self-rating.
    """

    def __init__(
        self,
        conversation: Conversation,
        turn: Turn,
        model: ModelFile,
        request: Request,
        policy: Policy,
        origin: Origin = "question",
        sources: tuple[Source, ...] = (),
    ) -> None:
        self.turn, self._model, settings = turn, model, request.settings
        competing = [] if origin in ("question", "steered") else turn.answers
        self._joined = [each for each in competing if _is_rival(each, model, settings)]
        if settings.seed is not None:  # or each reroll would bring the same answers again
            seed = settings.seed + len(turn.answers) - len(self._joined)
            settings = replace(settings, seed=seed % SEED_LIMIT)
        dropped = dropped_before(turn.parent, model, settings)
        messages = (*conversation.messages_up_to(turn)[:-1], request.question)
        request = replace(
            request, messages=messages, settings=settings, dropped=dropped, may_drop=True
        )
        before = conversation.answers_before(turn)
        earlier = [
            (each.measured if back <= RECALLED_ANSWERS else each.candidate).as_earlier(each.sources)
            for back, each in zip(range(len(before), 0, -1), before, strict=True)
        ]
        rivals = tuple(map(_as_rival, self._joined))
        self.query = Query(request, policy, earlier, origin, rivals, sources)
        self.tokens_per_second: float | None = None
        self.was_taken = False
        self.facts: tuple[Fact, ...]
        self.judged: Candidate | None
        self._new: list[ChatAnswer]
        self._begin(Attempting(origin, request, sources))

    def update(self, event: object) -> list[ChatAnswer]:
        """Returns the answers that have taken their final form."""
        match event:
            case Provisional(inner):
                self.update(inner)
            case Attempting():
                self._begin(event)
            case Summarising():
                self.activity = event.activity
            case Planned(dropped, seed):
                self.activity, self.planned, self.was_taken = "Reading", True, True
                for index, new in enumerate(self._new):
                    new.dropped = dropped
                    new.candidate = replace(new.candidate, seed=(seed + index) % SEED_LIMIT)
            case Reading(done, total):
                self.activity = f"Reading {done / total:.0%}" if done else "Reading"
            case Delta() if self.planned:
                self._add(event)
            case Written():
                self.activity = f"Scoring {self.count} answers" if self.count > 1 else "Scoring"
            case Judged(best):
                self.judged, self.facts = best, best.confidence.facts
            case FactsSoFar(facts):
                self.facts = facts
            case Seconded():
                first = self._new[0]
                blank = Candidate("", None, "cancelled", confidence=first.candidate.confidence)
                own = ChatAnswer(blank, first.model, first.settings, first.dropped)
                own.sources, own.weights = first.sources, first.weights
                self._new.append(own)
            case Chosen(result):
                return self.settle(result)
        return []

    @property
    def is_thinking(self) -> bool:
        texts = zip(self.thoughts, self.answers, strict=True)
        return self.planned and any(thought and not answer for thought, answer in texts)

    def so_far(self, why: Unrated = _INTERRUPTED) -> list[ChatAnswer]:
        """The text without a score, in case no result comes."""
        for new, answer, thinking in zip(self._new, self.answers, self.thoughts, strict=False):
            text = replace(new.candidate, answer=answer, thinking=thinking or None, rating=why)
            new.candidate = with_confidence(text, unavailable(why))
        return self._kept()

    def settle(self, result: Result | None) -> list[ChatAnswer]:
        """Add the new answers to the turn, and show the best. Returns those that changed."""
        turn, earlier = self.turn, self._joined
        self.so_far(_ENGINE_STOPPED)
        self.planned, self._joined = False, [*earlier, *self._new]
        # An attempt that was stopped leaves the earlier answers, and the user's choice, alone.
        competes = result is not None and not all(
            map(_was_stopped, result.attempts[len(earlier) :])
        )
        if result:
            for answer, attempt in zip(self._joined, result.attempts, strict=True):
                if competes or answer in self._new:
                    _take(answer, attempt, result)
            if competes or self.query.origin == "steered":
                self._joined[result.chosen].chosen = stamp()
        if turn.shown and not self.is_reroll:
            self._new[0].follow_ups = turn.shown.follow_ups
            for follow_up in turn.shown.follow_ups:
                follow_up.parent = self._new[0]
            turn.answers.remove(turn.shown)
        turn.answers += self._kept()
        return [each for each in earlier if competes and each in turn.answers] + self._kept()

    def finishing(self, answer: ChatAnswer) -> Query | None:
        """In place of `query`, for the rest of one of the turn's answers."""
        if not (answer.measured.shortened and answer in self._joined):
            return None
        return replace(self.query, opened=self._joined.index(answer))

    def take_finished(self, result: Result) -> list[ChatAnswer]:
        """Returns the answers that were judged again. The user's choice stands."""
        for answer, attempt in zip(self._joined, result.attempts, strict=True):
            _take(answer, attempt, result)
        return self._joined

    def _begin(self, attempt: Attempting) -> None:
        request, turn, self._sources = attempt.request, self.turn, attempt.sources
        self.is_reroll, self.count = any(map(has_text, turn.answers)), request.count
        self.answers, self.thoughts = [request.prefill] * self.count, [""] * self.count
        self.facts, self.judged = (), None
        self.activity, self.planned = "Waiting for the model", False
        self._tokens, self._first_token_at = 0, 0.0
        temperatures = (request.sampling(index).temperature for index in range(self.count))
        self._new = [
            ChatAnswer(
                Candidate("", None, "cancelled", None, each, confidence=unavailable(_INTERRUPTED)),
                self._model.name,
                request.settings,
                sources=attempt.sources,
                weights=self._model.weights,
            )
            for each in temperatures
        ]
        if turn.shown and not self.is_reroll:  # the new answer takes the empty one's place
            self._new[0].id = turn.shown.id

    def _kept(self) -> list[ChatAnswer]:
        return [new for new in self._new if has_text(new) or not self.is_reroll]

    def _add(self, delta: Delta) -> None:
        self.answers[delta.candidate] += delta.answer
        self.thoughts[delta.candidate] += delta.thinking
        self._tokens += 1
        now = time.perf_counter()
        if self._tokens <= self.count:  # first tokens come with the prompt's last decode
            self._first_token_at = now
        elif now - self._first_token_at > 0.25:
            self.tokens_per_second = (self._tokens - self.count) / (now - self._first_token_at)
        if self.count > 1:
            self.activity = f"Sampling {self.count} more answers · {self._tokens} tokens"
        elif self.is_thinking:
            self.activity = "Thinking"
        else:
            where = "the manual" if any(s.is_manual for s in self._sources) else "your library"
            self.activity = f"Answering from {where}" if self._sources else "Answering"


def dropped_before(parent: ChatAnswer | None, model: ModelFile, settings: AnswerSettings) -> int:
    """Another model or system prompt may leave room for turns that the parent's had to drop."""
    return parent.dropped if parent and _is_alike(parent, model, settings) else 0


def _is_alike(answer: ChatAnswer, model: ModelFile, settings: AnswerSettings) -> bool:
    """An answer of an earlier release does not name its weights."""
    theirs = replace(
        answer.settings,
        seed=settings.seed,
        temperature=settings.temperature,
        thinking=settings.thinking,
    )
    is_same_model = (
        answer.weights == model.weights if answer.weights else answer.model == model.name
    )
    return is_same_model and theirs == settings


def _is_rival(answer: ChatAnswer, model: ModelFile, settings: AnswerSettings) -> bool:
    return has_text(answer) and not _is_steered(answer) and _is_alike(answer, model, settings)


def _as_rival(answer: ChatAnswer) -> Attempt:
    candidate = answer.measured
    # An earlier release allowed thinking by default, also to models that cannot.
    may_think = answer.settings.thinking and bool(candidate.is_measured or candidate.thinking)
    return Attempt(candidate, answer.sources, may_think, dropped=answer.dropped)


def _was_stopped(attempt: Attempt) -> bool:
    candidate = attempt.candidate
    return candidate.rating == CANCELLED and candidate.confidence.probability is None


def _take(answer: ChatAnswer, attempt: Attempt, result: Result) -> None:
    candidate = attempt.candidate
    if isinstance(candidate.rating, SelfRating):  # its trace holds the whole prompt
        candidate = replace(candidate, rating=replace(candidate.rating, trace=None))
    answer.candidate, confidence = candidate, candidate.confidence
    if candidate.is_measured and (confidence.eagle or confidence.probability):
        is_alone = sum(each.setting == attempt.setting for each in result.attempts) == 1
        profile = result.meter.profile_of(confidence)
        why = explain(attempt.context, candidate, profile, is_alone=is_alone)
        answer.explanation = msgspec.json.encode(why).decode()


def _is_steered(answer: ChatAnswer) -> bool:
    return answer.candidate.steered or answer.candidate.confidence.reason_code == "steered"


def has_text(answer: ChatAnswer) -> bool:
    return bool(answer.candidate.answer or answer.candidate.thinking)


def is_whole(answer: ChatAnswer) -> bool:
    """And all the model's own, so that its agreeing with others means something."""
    candidate = answer.candidate
    is_own = candidate.author == "model" and not _is_steered(answer)
    return bool(candidate.answer) and candidate.finish != "cancelled" and is_own


def grouped(turn: Turn) -> list[list[ChatAnswer]]:
    """Answers that agree, largest group first; then each unfinished one alone."""
    whole = list(filter(is_whole, turn.answers))
    texts = [answer.candidate.answer for answer in whole]
    indices = agreeing_groups(turn.question, texts) if whole else []
    groups = [[whole[index] for index in group] for group in indices]
    return groups + [[answer] for answer in turn.answers if not is_whole(answer)]
