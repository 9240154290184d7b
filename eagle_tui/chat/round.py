"""One request for answers to a turn, from its first token to its place in the conversation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from eagle_tui.assistant import Assistant, FactsSoFar, Judged, Reply
from eagle_tui.chat.settings import REROLL_COUNT, ChatSettings
from eagle_tui.claims.agreement import agreeing_groups
from eagle_tui.confidence.exchange import RECALLED_ANSWERS
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate, unavailable, with_confidence
from eagle_tui.engine.protocol import Delta, Event, Planned, Reading, Request, Written
from eagle_tui.excerpts import Excerpted
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn, stamp
from eagle_tui.messages import Fact, Message, SelfRating, Source, Unrated, with_sources
from gguf_bridge.options import SEED_LIMIT

_SETTLING_AGREEMENT = 3
_INTERRUPTED = Unrated("interrupted", "Eagle was closed before it scored this.")
_ENGINE_STOPPED = Unrated("engine_stopped", "The engine stopped before scoring it.")


@dataclass(frozen=True)
class Lead:
    """What an answer is given besides the conversation. It then competes with no other."""

    opening: str = ""
    sources: tuple[Source, ...] = ()


_UNLED = Lead()


class Round:
    """`automatic` counts the answers that automatic rerolls have sampled, with this round's.

    `rivals` are the turn's earlier answers that the new ones compete with. `judged` is the winner,
    if its probability came before its self-rating.
    """

    def __init__(
        self,
        conversation: Conversation,
        turn: Turn,
        assistant: Assistant,
        settings: ChatSettings,
        count: int | None = None,
        automatic: int = 0,
        lead: Lead = _UNLED,
    ) -> None:
        self.turn, self.automatic, self.planned = turn, automatic, False
        self.lead = lead
        self.is_reroll = any(map(has_text, turn.answers))
        self.count = count or (REROLL_COUNT if self.is_reroll else 1)
        self.answers, self.thoughts = [lead.opening] * self.count, [""] * self.count
        self.facts: tuple[Fact, ...] = ()
        self.activity = "Waiting for the model"
        self.tokens_per_second: float | None = None
        self.judged: Candidate | None = None
        self._tokens, self._first_token_at = 0, 0.0

        model, answer = assistant.model, settings.answer
        hot = assistant.meter(answer.system, settings.scoring).reroll_temperature
        key = (model.path, replace(answer, seed=None))
        competes = self.is_reroll and lead == _UNLED
        self.rivals = [a for a in turn.answers if competes and a.comparison_key == key]
        self.rivals = [
            rival for rival in self.rivals if not (rival.candidate.steered or rival.sources)
        ]
        if answer.seed is not None:  # or each reroll would bring the same answers again
            answer = replace(answer, seed=(answer.seed + len(turn.answers)) % SEED_LIMIT)
        temperature = answer.sampling(REROLL_COUNT if competes else 1, hot=hot).temperature
        answer = replace(answer, temperature=temperature)
        # Another model or system prompt may leave room for turns that this one had to drop.
        dropped = turn.parent.dropped if turn.parent and turn.parent.comparison_key == key else 0
        messages = with_sources(conversation.messages_up_to(turn), lead.sources)
        before = conversation.answers_before(turn)[-RECALLED_ANSWERS:]
        self.earlier = [each.candidate.as_earlier for each in before]
        self.request = Request(
            messages,
            answer,
            settings.scoring,
            self.count,
            dropped=dropped,
            may_drop=True,
            prefill=lead.opening,
        )
        empty = Candidate(
            "", None, "cancelled", None, temperature, confidence=unavailable(_INTERRUPTED)
        )
        self._new = [
            ChatAnswer(empty, model.name, answer, comparison_key=key, sources=lead.sources)
            for _ in range(self.count)
        ]
        if turn.shown and not self.is_reroll:  # the new answer takes the empty one's place
            self._new[0].id = turn.shown.id

    def update(self, event: Event | Judged | FactsSoFar | Excerpted) -> None:
        match event:
            case Planned():
                self.activity, self.planned = "Reading", True
                for index, new in enumerate(self._new):
                    new.dropped = event.dropped
                    new.candidate = replace(new.candidate, seed=(event.seed + index) % SEED_LIMIT)
            case Reading(done, total):
                self.activity = f"Reading {done / total:.0%}" if done else "Reading"
            case Delta():
                self._add(event)
            case Written():
                self.activity = f"Scoring {self.count} answers" if self.count > 1 else "Scoring"
            case Judged(best):
                self.judged, self.facts = best, best.confidence.facts
            case Excerpted(messages):
                self.request = replace(self.request, messages=messages)
            case FactsSoFar(facts):
                self.facts = facts

    def so_far(self, why: Unrated = _INTERRUPTED) -> list[ChatAnswer]:
        """The text without a score, in case no reply comes."""
        for new, answer, thinking in zip(self._new, self.answers, self.thoughts, strict=True):
            text = replace(new.candidate, answer=answer, thinking=thinking or None, rating=why)
            new.candidate = with_confidence(text, unavailable(why))
        return self._kept()

    def settle(self, reply: Reply | None) -> list[ChatAnswer]:
        """Add the answers to the turn, and show the best. Returns those that changed."""
        turn, every = self.turn, [*self.rivals, *self._new]
        self.so_far(_ENGINE_STOPPED)
        self.planned = False  # from here on, there is no partial text
        # A round that was stopped leaves the earlier answers, and the user's choice, as they are.
        earlier = len(self.rivals)
        competes = reply is not None and any(map(_is_measured, reply.candidates[earlier:]))
        if reply:
            for answer, candidate in zip(every, reply.candidates, strict=True):
                if competes or answer in self._new:
                    take_candidate(
                        answer,
                        candidate,
                        self.request.messages,
                        reply.meter,
                        is_alone=len(every) == 1,
                    )
            if self.lead.opening or (competes and not self.lead.sources):
                every[reply.chosen].chosen = stamp()
        if turn.shown and not self.is_reroll:
            self._new[0].follow_ups = turn.shown.follow_ups
            for follow_up in turn.shown.follow_ups:
                follow_up.parent = self._new[0]
            turn.answers.remove(turn.shown)
        turn.answers += self._kept()
        return self.rivals * competes + self._kept()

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
        if self.lead.sources:
            self.activity = "Answering from your library"
        elif self.count > 1:
            self.activity = f"Sampling {self.count} more answers · {self._tokens} tokens"
        else:
            self.activity = "Thinking" if self.thoughts[0] and not self.answers[0] else "Answering"


def take_candidate(
    answer: ChatAnswer,
    candidate: Candidate,
    messages: Sequence[Message],
    meter: Meter,
    *,
    is_alone: bool,
) -> None:
    if isinstance(candidate.rating, SelfRating):  # its trace holds the whole prompt
        candidate = replace(candidate, rating=replace(candidate.rating, trace=None))
    answer.candidate = candidate
    if _is_measured(candidate):
        why = explain(messages, candidate, meter.profile, is_alone=is_alone)
        answer.explanation = msgspec.json.encode(why).decode()


def _is_measured(candidate: Candidate) -> bool:
    return bool(candidate.confidence.eagle or candidate.confidence.probability)


def has_text(answer: ChatAnswer) -> bool:
    return bool(answer.candidate.answer or answer.candidate.thinking)


def is_whole(answer: ChatAnswer) -> bool:
    """And all the model's own, so that its agreeing with others means something."""
    candidate = answer.candidate
    steered = candidate.steered or candidate.confidence.reason_code == "steered"
    return bool(candidate.answer) and candidate.finish != "cancelled" and not steered


def grouped(turn: Turn) -> list[list[ChatAnswer]]:
    """Answers that agree, largest group first; then each unfinished one alone."""
    whole = list(filter(is_whole, turn.answers))
    texts = [answer.candidate.answer for answer in whole]
    indices = agreeing_groups(turn.question, texts) if whole else []
    groups = [[whole[index] for index in group] for group in indices]
    return groups + [[answer] for answer in turn.answers if not is_whole(answer)]


def automatic_reroll(ended: Round, settings: ChatSettings, meter: Meter) -> tuple[int, str]:
    """How many more answers to sample; or, with none, what the user must be told."""
    threshold, shown = settings.reroll_below, ended.turn.shown
    if threshold is None or shown is None or (ended.is_reroll and not ended.automatic):
        return 0, ""
    probability = shown.candidate.confidence.probability
    if probability is None:
        return 0, "Not rerolled further: this answer has no probability to hold to your threshold."
    if probability >= threshold:
        return 0, ""
    temperature = settings.answer.sampling(REROLL_COUNT, hot=meter.reroll_temperature).temperature
    if not meter.rates_rerolls(temperature, shown.candidate):
        return 0, "Under your threshold, but not rerolled: the profile cannot rate such rerolls."
    agreeing = next(len(group) for group in grouped(ended.turn) if shown in group)
    if agreeing >= _SETTLING_AGREEMENT:
        return 0, f"Under your threshold, but {agreeing} answers agree, so more would not help."
    if left := max(settings.reroll_budget - ended.automatic, 0):
        return min(left, _SETTLING_AGREEMENT - 1), ""
    count = len(ended.turn.answers)
    return 0, f"None of the {count} answers is good enough: all are under {threshold:.0%}."
