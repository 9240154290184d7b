"""One request, from its prompt to its observations."""

import secrets
import time
from dataclasses import dataclass, replace
from threading import Event

from eagle_tui.engine.protocol import Planned, Rated, Reading, Request, Timing, Understood, Written
from eagle_tui.engine.worker.disk_cache import DiskCache
from eagle_tui.engine.worker.generation import Writer
from eagle_tui.engine.worker.measuring import pooled
from eagle_tui.engine.worker.reading import Reader
from eagle_tui.engine.worker.reply_text import ReplyText
from eagle_tui.engine.worker.scheduler import Work
from eagle_tui.engine.worker.scorer import Scorer
from eagle_tui.engine.worker.sharing import Sharing
from eagle_tui.engine.worker.stretches import Steps, Stretch
from eagle_tui.engine.worker.window import Plan
from eagle_tui.messages import (
    CANCELLED,
    NO_ANSWER,
    RATING_SKIPPED,
    SCORING_OFF,
    Observation,
    Unrated,
)
from eagle_tui.system.jobs import Job
from gguf_bridge.context import Context, Output
from gguf_bridge.options import SEED_LIMIT, Sampling

_OWN_ANSWER_TOKENS = 320


@dataclass
class Answering:
    """Background work has no `disk`, and leaves what that holds alone."""

    request: Request
    plan: Plan
    job: Job
    context: Context
    scorer: Scorer
    disk: DiskCache | None
    grammar: str | None
    hurry: Event

    def work(self) -> Work:
        request = self.request
        seed = request.settings.seed
        seed = secrets.randbelow(1_000_000) if seed is None else seed
        self.job.emit(Planned(self.plan.dropped, seed))
        has_own_history = self.disk is not None and not self.context.model.rewinds_anywhere
        return Work(self._steps(seed), self.plan.prompt, request.count + has_own_history)

    def _steps(self, seed: int) -> Steps[Rated]:
        started, request, plan = time.perf_counter(), self.request, self.plan
        if self.disk:
            self.disk.restore(request.cache_folder, plan.history)
        history = Stretch(plan.history if self.disk else plan.opening, on_progress=self._reading)
        if not (self.context.model.rewinds_anywhere or request.side_grammar):
            yield [history]  # the next prompt cannot go back to it

        reader, outputs = Reader(self.context, plan, request), dict[int, Output]()
        prompt = Stretch(plan.prompt + plan.given, on_progress=self._reading)
        # The state is from before a prefill, and the first token is drawn after it.
        last = len(prompt.tokens if request.prefill else plan.prompt) - 1
        tapped = plan.understood_at if request.scoring.enabled or request.given else last
        prompt.taps = [tapped]
        prompt.outputs.extend(sorted({last, tapped, *reader.positions}))
        positions = iter(list(prompt.outputs))

        def take(output: Output) -> None:
            reader.take(position := next(positions), output)
            if position in (last, tapped):
                outputs[position] = output

        prompt.take = take
        yield [prompt]
        prompt_read, prompt.keep = time.perf_counter(), not request.side_grammar
        state = pooled(outputs[tapped].states) if tapped in outputs else None
        self.job.emit(Understood(state, reader.earlier))

        if request.given is None:
            writers = [self._writer(index, seed, reader) for index in range(request.count)]
            observations = yield from _write(writers, prompt, outputs.get(last))
        else:
            own = (yield from self._own_answer()) if request.compares else None
            observations = [
                Observation(request.given.strip(), given=True, tokens=reader.given, own=own)
            ]
        observations = [
            replace(each, question_state=state, earlier=reader.earlier) for each in observations
        ]
        observations = [replace(each, rating=self._why_unrated(each)) for each in observations]
        answered = time.perf_counter()
        self.job.emit(Written(tuple(observations)))
        if self.disk:
            self.disk.note(request.cache_folder, history, prompt)

        rated = yield from self.scorer.rate(plan.messages, observations, request.scoring)
        prefilled = len(reader.given) if request.prefill else 0
        timing = Timing(
            prompt_s=prompt_read - started,
            answer_s=answered - prompt_read,
            score_s=time.perf_counter() - answered,
            prompt_tokens=len(plan.prompt),
            cached_tokens=(prompt.cached if history.cached is None else history.cached) or 0,
            answer_tokens=sum(len(each.all_tokens) - prefilled for each in observations),
        )
        return Rated(rated, timing, plan.dropped)

    def _own_answer(self) -> Steps[Observation]:
        plan = self.plan
        text = ReplyText(plan.reply_format, starts_thinking=plan.starts_thinking)
        longest = min(plan.max_tokens, _OWN_ANSWER_TOKENS)
        writer = Writer(self.context, Sampling(0), 0, longest, text, self.request.question.content)
        writer.continue_from(stretch := Stretch(plan.prompt, [len(plan.prompt) - 1], keep=False))
        yield [stretch]
        return writer.end()

    def _writer(self, index: int, seed: int, reader: Reader) -> Writer:
        request, plan = self.request, self.plan
        writer = Writer(
            self.context,
            request.sampling(index),
            (seed + index) % SEED_LIMIT,
            plan.max_tokens,
            ReplyText(plan.reply_format, starts_thinking=plan.starts_thinking, stop=request.stop),
            request.question.content,
            index,
            self.job.emit,
            request.penalties,
            self.grammar,
            request.top_tokens,
            request.settings.thought_sampling,
            self.hurry.is_set,
            keeps_state=request.scoring.enabled and not (self.grammar or plan.starts_thinking),
            shortens=request.shortens and bool(index or request.is_reroll),
        )
        if request.opening:
            writer.open_with(request.opening, reader.given)
        return writer

    def _reading(self, done: int, total: int) -> None:
        self.job.emit(Reading(done, total))

    def _why_unrated(self, observation: Observation) -> Unrated:
        if observation.finish == "cancelled":
            return CANCELLED
        if not observation.answer:
            return NO_ANSWER
        if not self.request.scoring.enabled:
            return SCORING_OFF
        return self.scorer.prospect if self.request.scoring.self_rating else RATING_SKIPPED


def _write(
    writers: list[Writer], prompt: Stretch, output: Output | None
) -> Steps[list[Observation]]:
    """All draw their first token from the prompt's output. The first takes its sequence."""
    stretches = [prompt, *(Stretch(prompt.tokens) for _ in writers[1:])]
    for writer, stretch in zip(writers, stretches, strict=True):
        stretch.done = True
        writer.continue_from(stretch)
    sharing = Sharing(stretches)
    if output:
        sharing.take(stretches, output)
    yield stretches
    sharing.end()
    return [writer.end() for writer in writers]
