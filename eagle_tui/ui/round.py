"""One request for answers to a turn, from its first token to its place in the conversation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from eagle_tui.confidence import reading
from eagle_tui.engine.messages import AnswerRequest, Candidate, Event, Planned
from eagle_tui.history.tree import Answer, Conversation, Turn, stamp
from eagle_tui.models.store import ModelFile
from eagle_tui.ui.chat_settings import REROLL_COUNT, ChatSettings
from eagle_tui.ui.live_reply import LiveReply
from gguf_bridge.options import SEED_LIMIT

if TYPE_CHECKING:
    from eagle_tui.engine.meter import Meter

INTERRUPTED = reading.unavailable("interrupted", "Eagle was closed before it scored this.")


class Round(LiveReply):
    """`automatic` counts the answers that automatic rerolls have sampled, with this round's."""

    def __init__(
        self,
        conversation: Conversation,
        turn: Turn,
        model: ModelFile,
        settings: ChatSettings,
        count: int | None = None,
        automatic: int = 0,
    ) -> None:
        self.is_reroll = any(map(has_text, turn.answers))
        super().__init__(count or (REROLL_COUNT if self.is_reroll else 1))
        self.turn, self.automatic, self.planned = turn, automatic, False
        answer = settings.answer
        self._rivalry = (model.path, replace(answer, seed=None))
        if answer.seed is not None:  # or each reroll would bring the same answers again
            answer = replace(answer, seed=(answer.seed + len(turn.answers)) % SEED_LIMIT)
        self._temperature = answer.sampling(REROLL_COUNT if self.is_reroll else 1).temperature
        answer = replace(answer, temperature=self._temperature)
        # Another model or system prompt may leave room for turns that this one had to drop.
        parent = turn.parent
        dropped = parent.dropped if parent and parent.rivalry == self._rivalry else 0
        history = conversation.exchanges_before(turn)
        self.request = AnswerRequest(
            turn.prompt, answer, settings.scoring, history, dropped, self.count
        )
        self._drafts = [
            Answer(candidate, model.name, answer, dropped, rivalry=self._rivalry)
            for candidate in self.unscored(INTERRUPTED)
        ]
        if turn.shown and not self.is_reroll:  # the new answer takes the empty one's place
            self._drafts[0].id = turn.shown.id

    def update(self, event: Event) -> None:
        super().update(event)
        if isinstance(event, Planned):
            self.planned = True
            for draft in self._drafts:
                draft.dropped = event.dropped

    def so_far(self) -> list[Answer]:
        """What to store now, in case there is no later."""
        return self._filled(self.unscored(INTERRUPTED))

    def settle(self, candidates: Sequence[Candidate], meter: "Meter") -> list[Answer]:
        """Add the answers to the turn, and show the best. Returns those that changed."""
        from eagle_tui.confidence.explanation import explain

        turn, new = self.turn, self._filled(candidates)
        if turn.shown and not self.is_reroll:
            new[0].follow_ups = turn.shown.follow_ups
            for follow_up in new[0].follow_ups:
                follow_up.parent = new[0]
            turn.answers.remove(turn.shown)
        turn.answers += new
        if not any(answer.candidate.confidence.eagle for answer in new):
            return new
        rivals = [answer for answer in turn.answers if answer.rivalry == self._rivalry]
        judged, winner = meter.read(turn.prompt, [rival.candidate for rival in rivals])
        for rival, candidate in zip(rivals, judged, strict=True):
            rival.candidate = replace(candidate, trace=None)  # it holds the whole prompt
            if signals := candidate.signals:
                why = explain(turn.prompt, signals, meter.profile, candidate.confidence.probability)
                rival.explanation = msgspec.json.encode(why).decode()
        rivals[winner].chosen = stamp()
        return rivals

    def _filled(self, candidates: Sequence[Candidate]) -> list[Answer]:
        for draft, candidate in zip(self._drafts, candidates, strict=True):
            draft.candidate = replace(candidate, temperature=self._temperature)
        return [draft for draft in self._drafts if has_text(draft) or not self.is_reroll]


def has_text(answer: Answer) -> bool:
    return bool(answer.candidate.answer or answer.candidate.thinking)


def is_whole(answer: Answer) -> bool:
    return bool(answer.candidate.answer) and answer.candidate.finish != "cancelled"


def grouped(turn: Turn) -> list[list[Answer]]:
    """Answers that agree, largest group first; then each unfinished one alone."""
    from eagle_tui.confidence.agreement import agreeing_groups

    whole = list(filter(is_whole, turn.answers))
    texts = [answer.candidate.answer for answer in whole]
    indices = agreeing_groups(turn.question, texts) if whole else []
    groups = [[whole[index] for index in group] for group in indices]
    return groups + [[answer] for answer in turn.answers if not is_whole(answer)]


def automatic_reroll(ended: Round, settings: ChatSettings, meter: "Meter") -> tuple[int, str]:
    """How many more answers to sample; or, with none, what the user must be told."""
    threshold, shown = settings.reroll_below, ended.turn.shown
    if threshold is None or shown is None or (ended.is_reroll and not ended.automatic):
        return 0, ""
    probability = shown.candidate.confidence.probability
    if probability is None:
        return 0, "Not rerolled further: this answer has no probability to hold to your threshold."
    if probability >= threshold:
        return 0, ""
    if not meter.rates_rerolls(settings.answer.sampling(REROLL_COUNT).temperature):
        return 0, "Under your threshold, but not rerolled: the profile cannot rate such rerolls."
    if left := max(settings.reroll_budget - ended.automatic, 0):
        return min(left, REROLL_COUNT), ""
    count = len(ended.turn.answers)
    return 0, f"None of the {count} answers is good enough: all are under {threshold:.0%}."
