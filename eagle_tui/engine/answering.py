"""A request on its way to becoming candidates, and many such requests sharing the batch."""

import secrets
from collections import deque
from collections.abc import Callable
from contextlib import closing

import numpy as np

from eagle_tui.confidence import reading
from eagle_tui.confidence.signals import Signals, pooled
from eagle_tui.engine.cache import Cache
from eagle_tui.engine.generation import Draft, Generation
from eagle_tui.engine.messages import Answered, AnswerRequest, Candidate
from eagle_tui.engine.reply_text import ReplyText
from eagle_tui.engine.scorer import Scored, Scorer, ScoreTask
from eagle_tui.engine.window import Plan
from gguf_bridge.options import SEED_LIMIT

_USABLE_WINDOW = 0.8  # the rest is for scoring turns, and answers that run long
_SHARE_SCORED_AT_ONCE = 0.2
_FIRST_GUESS_TOKENS = 40


class Answering:
    def __init__(self, request: AnswerRequest, plan: Plan) -> None:
        self.request, self.plan = request, plan
        settings = request.settings
        seed = secrets.randbelow(1_000_000) if settings.seed is None else settings.seed
        self.drafts = [
            Draft(
                index,
                plan.prompt,
                settings.sampling(request.count),
                (seed + index) % SEED_LIMIT,
                plan.max_tokens,
                ReplyText(
                    plan.reply_format, starts_thinking=plan.starts_thinking, stop=request.stop
                ),
            )
            for index in range(request.count)
        ]

    @property
    def written(self) -> bool:
        return all(draft.finish != "cancelled" for draft in self.drafts)

    def score_tasks(self) -> dict[Draft, ScoreTask]:
        system, scoring = self.request.settings.system, self.request.scoring
        return {
            draft: ScoreTask(system, (*self.plan.turns, draft.text.answer), scoring)
            for draft in self.drafts
            if scoring.enabled and draft.text.answer and draft.finish != "cancelled"
        }

    def candidates(self, results: dict[ScoreTask, Scored]) -> tuple[Candidate, ...]:
        tasks = self.score_tasks()
        return tuple(
            _candidate(draft, results[tasks[draft]] if draft in tasks else _unscored(draft))
            for draft in self.drafts
        )


def answer_rolling(
    waiting: deque[tuple[int, Answering]],
    cache: Cache,
    scorer: Scorer,
    width: int,
    emit: Callable[[Answered], None],
) -> None:
    """Keep up to `width` answers under way: a token costs far less in a full batch.

    It empties `waiting`, so that no finished answer stays in memory.
    """
    under_way: dict[int, Answering] = {}
    shared = min(len(sequence.tokens) for sequence in cache.context.sequences)
    lengths = deque([_FIRST_GUESS_TOKENS], maxlen=100)

    def fits(new: Answering) -> bool:
        every, usual = [*under_way.values(), new], sum(lengths) / len(lengths)
        drafts = [draft for answering in every for draft in answering.drafts]
        tokens = shared + sum(len(answering.plan.prompt) - shared for answering in every)
        expected = tokens + sum(max(len(draft.tokens), usual) for draft in drafts)
        return len(drafts) <= width and expected <= _USABLE_WINDOW * cache.context.model.window

    def enough_to_score() -> bool:
        written = sum(answering.written for answering in under_way.values())
        return written >= _SHARE_SCORED_AT_ONCE * len(under_way)

    with closing(Generation(cache)) as generation:
        while waiting or under_way:
            drafts: list[Draft] = []
            while waiting and (not under_way or fits(waiting[0][1])):
                index, under_way[index] = waiting.popleft()
                drafts += under_way[index].drafts
            generation.run(drafts, pause=enough_to_score)
            done = {i: under_way.pop(i) for i in list(under_way) if under_way[i].written}
            results = scorer.score(t for a in done.values() for t in a.score_tasks().values())
            if cache.context.cancelled():
                return
            for index, answering in done.items():
                states = answering.drafts[0].prompt_states
                assert states is not None
                emit(Answered(index, answering.candidates(results), pooled(states)))
                for draft in answering.drafts:
                    lengths.append(len(draft.tokens))
                    cache.forget(draft.sequence)


def _unscored(draft: Draft) -> Scored:
    if draft.finish == "cancelled":
        return Scored(reading.CANCELLED)
    return Scored(reading.SCORING_OFF if draft.text.answer else reading.NO_ANSWER)


def _candidate(draft: Draft, scored: Scored) -> Candidate:
    signals = None
    if scored.trace is not None and draft.prompt_states is not None:
        logprobs, entropies = np.array(draft.certainties, np.float32).T
        signals = Signals(
            logprobs,
            entropies,
            np.array(draft.answer_pieces),
            np.array(scored.trace.layer_logits, np.float32),
            *map(pooled, (draft.prompt_states, *scored.states)),
        )
    text = draft.text
    return Candidate(
        text.answer,
        text.thinking or None,
        draft.finish,
        draft.seed,
        scored.confidence,
        scored.trace,
        signals,
        draft.sampling.temperature,
    )
