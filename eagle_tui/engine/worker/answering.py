"""One request, from its prompt to its observations."""

import secrets
import time
from dataclasses import dataclass, replace

from eagle_tui.engine.protocol import Planned, Rated, Reading, Request, Timing, Written
from eagle_tui.engine.worker.disk_cache import DiskCache
from eagle_tui.engine.worker.generation import Writer
from eagle_tui.engine.worker.measuring import measure_token, pooled, token_ends
from eagle_tui.engine.worker.passages import Passage, Steps
from eagle_tui.engine.worker.reply_text import ReplyText
from eagle_tui.engine.worker.scheduler import Work
from eagle_tui.engine.worker.scorer import Scorer
from eagle_tui.engine.worker.window import Plan
from eagle_tui.jobs import Job
from eagle_tui.messages import CANCELLED, NO_ANSWER, SCORING_OFF, Observation, Token, Unrated
from gguf_bridge.context import Context, Output
from gguf_bridge.options import SEED_LIMIT


@dataclass
class Answering:
    """Background work has no `disk`, and leaves what that holds alone."""

    request: Request
    plan: Plan
    job: Job
    context: Context
    scorer: Scorer
    disk: DiskCache | None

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
        history = Passage(plan.history if self.disk else plan.opening, on_progress=self._reading)
        if not self.context.model.rewinds_anywhere:  # the next prompt cannot go back to it
            yield [history]

        last, outputs, given = len(plan.prompt) - 1, list[Output](), list[Token]()
        prompt = Passage(
            plan.prompt, [last], outputs.append, taps=[last], on_progress=self._reading
        )
        if plan.given:
            self._add_given(prompt, outputs, given)
        yield [prompt]
        prompt_read = time.perf_counter()

        if request.given is None:
            observations = yield from self._write(prompt, outputs, seed)
        else:
            observations = [Observation(request.given.strip(), given=True, tokens=tuple(given))]
        state = pooled(outputs[0].states) if outputs else None
        observations = [replace(each, question_state=state) for each in observations]
        observations = [replace(each, rating=self._why_unrated(each)) for each in observations]
        answered = time.perf_counter()
        self.job.emit(Written(tuple(observations)))
        if self.disk:
            self.disk.note(request.cache_folder, history, prompt)

        rated = yield from self.scorer.rate(plan.messages, observations, request.scoring)
        timing = Timing(
            prompt_s=prompt_read - started,
            answer_s=answered - prompt_read,
            score_s=time.perf_counter() - answered,
            prompt_tokens=len(plan.prompt),
            cached_tokens=(prompt.cached if history.cached is None else history.cached) or 0,
            answer_tokens=sum(len(each.all_tokens) for each in observations),
        )
        return Rated(rated, timing)

    def _write(self, prompt: Passage, outputs: list[Output], seed: int) -> Steps[list[Observation]]:
        """All draw their first token from the prompt's output. The first takes its sequence."""
        writers = [self._writer(index, seed) for index in range(self.request.count)]
        passages = [prompt, *(Passage(prompt.tokens) for _ in writers[1:])]
        for writer, passage in zip(writers, passages, strict=True):
            passage.done = True
            writer.continue_from(passage)
            if outputs:
                passage.take(outputs[0])
        yield passages
        return [writer.end() for writer in writers]

    def _add_given(self, prompt: Passage, outputs: list[Output], tokens: list[Token]) -> None:
        """Read on through the given answer, and measure each token where it would be drawn."""
        vocabulary, given = self.context.model.vocabulary, self.plan.given
        ends = token_ends(given, len((self.request.given or "").strip()), vocabulary)

        def take(output: Output) -> None:
            index, logits = len(tokens), self.context.logits(output.row)
            tokens.append(measure_token(logits, given[index], max(ends[index], 0), vocabulary))
            if not outputs:
                outputs.append(output)

        prompt.tokens += given
        prompt.outputs.extend(range(len(self.plan.prompt), len(prompt.tokens) - 1))
        prompt.take = take

    def _writer(self, index: int, seed: int) -> Writer:
        request, plan = self.request, self.plan
        return Writer(
            self.context,
            request.settings.sampling(request.count),
            (seed + index) % SEED_LIMIT,
            plan.max_tokens,
            ReplyText(plan.reply_format, starts_thinking=plan.starts_thinking, stop=request.stop),
            request.question.content,
            index,
            self.job.emit,
        )

    def _reading(self, done: int, total: int) -> None:
        self.job.emit(Reading(done, total))

    def _why_unrated(self, observation: Observation) -> Unrated:
        if observation.finish == "cancelled":
            return CANCELLED
        if not observation.answer:
            return NO_ANSWER
        return self.scorer.prospect if self.request.scoring.enabled else SCORING_OFF
