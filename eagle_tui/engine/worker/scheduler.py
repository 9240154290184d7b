"""Shares the model among requests. Each step decodes one batch, with tokens from many of them.

While there is any other task, background tasks stand still, and keep their place in the cache
unless its room is needed.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from eagle_tui.engine.protocol import Rated
from eagle_tui.engine.worker.cache import Cache, Owner
from eagle_tui.engine.worker.stretches import Steps, Stretch
from eagle_tui.errors import CancelledError
from eagle_tui.system.child import outcome_of
from eagle_tui.system.jobs import Job
from gguf_bridge.context import BatchToken, distinct_tokens, shared_length
from gguf_bridge.errors import CacheFullError, DecodeCancelledError

_USABLE_WINDOW = 0.8  # the rest is for scoring turns, and answers that run long
_FIRST_GUESS_TOKENS = 40
_WORTH_SHARING_TOKENS = 8
_BRIEF_BATCHES_IN_A_FULL_ONE = 8
# llama.cpp's CPU kernels multiply so many rows at a time, in a long batch and in a short one. An
# odd row costs nearly as much as a whole step. Each goes with the batch from which it is used.
_ROWS_AT_A_TIME = ((32, 16), (16, 4), (0, 1))


class Work(NamedTuple):
    """The steps, and what they will need of the cache."""

    steps: Steps[Rated | float | None]
    prompt: list[int]
    sequences: int = 1


@dataclass(eq=False)
class Task(Owner):
    """`finish` gets what the work returns, or the EagleError that it or `plan` raises.

    One that `spares_cache` is a guess or a question on the side, which must not cost the chat.
    """

    plan: Callable[[], Work]
    job: Job
    finish: Callable[[object], None]
    spares_cache: bool = False
    stretches: list[Stretch] = field(default_factory=list)


class Scheduler:
    def __init__(self, cache: Cache, width: int, call_is_waiting: Callable[[], bool]) -> None:
        """Up to `width` answers are written at once, in the foreground or in the background."""
        self._cache, self._context, self._width = cache, cache.context, width
        self._call_is_waiting = call_is_waiting
        self._waiting = {background: deque[Task]() for background in (False, True)}
        self._running: dict[bool, list[Task]] = {False: [], True: []}
        self._work: dict[Task, Work] = {}
        self._answer_lengths = deque([_FIRST_GUESS_TOKENS], maxlen=100)
        self._most_attached: dict[bool, int] = {}  # since the cache last overflowed
        self._steps = 0

    @property
    def busy(self) -> bool:
        return any(self._waiting.values()) or any(self._running.values())

    def add(self, task: Task) -> None:
        """Someone is waiting for a foreground task, so a refusal comes at once."""
        if task.background or self._plan(task):
            self._waiting[task.background].append(task)

    def step(self) -> None:
        background = not (self._waiting[False] or self._running[False])
        self._steps += 1
        self._admit(background)
        self._advance(background)
        if batch := self._fill(background):
            self._decode(batch, background)
        self._advance(background)
        if not self.busy:
            self._context.rest()

    def _plan(self, task: Task) -> bool:
        outcome = self._work.get(task) or outcome_of(task.plan)
        if isinstance(outcome, Work):
            self._work[task] = outcome
        else:
            task.finish(outcome)
        return task in self._work

    def _admit(self, background: bool) -> None:
        waiting, running = self._waiting[background], self._running[background]
        while waiting:
            task = waiting[0]
            if background and task.job.cancelled():
                self._end(task, CancelledError())
            elif self._plan(task):
                if running and not task.job.cancelled() and not self._fits([*running, task]):
                    return
                running.append(task)
            waiting.popleft()

    def _fits(self, tasks: list[Task]) -> bool:
        """A guess, which leaves the background only what the user's conversation does not hold."""
        kept = self._cache.stretches(background=False) if tasks[0].background else []
        works = [self._work[task] for task in tasks]
        if len(kept) + sum(work.sequences for work in works) > self._width:
            return False
        usual = sum(self._answer_lengths) / len(self._answer_lengths)
        expected = distinct_tokens([*(p.tokens for p in kept), *(work.prompt for work in works)])
        for task, work in zip(tasks, works, strict=True):
            longest = max((len(stretch.tokens) for stretch in task.stretches), default=0)
            expected += work.sequences * round(max(usual, longest - len(work.prompt)))
        return expected <= _USABLE_WINDOW * self._context.model.window

    def _advance(self, background: bool) -> None:
        """Take each task on to stretches that are still to be read, or to its end."""
        for task in list(self._running[background]):
            work = self._work[task]
            while task.job.cancelled() or all(stretch.done for stretch in task.stretches):
                for stretch in task.stretches:
                    self._cache.finish(stretch)
                    if stretch.writing and stretch.keep:
                        self._answer_lengths.append(len(stretch.tokens) - len(work.prompt))
                try:
                    outcome = outcome_of(partial(next, work.steps))
                except StopIteration as end:
                    outcome = end.value
                if not isinstance(outcome, list):
                    self._running[background].remove(task)
                    self._end(task, outcome)
                    break
                task.stretches = outcome

    def _end(self, task: Task, outcome: object) -> None:
        self._work.pop(task, None)
        task.ended = True
        task.finish(outcome)

    def _fill(self, background: bool) -> dict[Stretch, tuple[Task, range]]:
        """The positions that the next batch reads of each stretch."""
        tasks, plain = self._running[background], self._context.model.can_rewind
        unread = [(task, p) for task in tasks for p in task.stretches if not p.done]
        # llama.cpp reorders a batch of several recurrent sequences, and the taps with it. So such
        # a model reads one stretch alone, and takes turns between that and writing.
        writers_first = plain or self._steps % 2 == 0
        unread.sort(key=lambda pair: pair[1].writing != writers_first)
        writers, room = sum(p.writing for _, p in unread), self._context.batch_size
        # Those who watch text stream, or wait for a batch that cannot be stopped, get brief ones.
        if (not plain) if background else writers:
            room = writers + room // _BRIEF_BATCHES_IN_A_FULL_ONE
        batch: dict[Stretch, tuple[Task, range]] = {}
        outputs_left = self._context.max_outputs
        for task, stretch in unread:
            alone = not plain and not stretch.writing
            if not room or not outputs_left or (alone and batch):
                break
            if stretch.sequence is None and not self._attach(task, stretch, batch):
                continue
            end = min(len(stretch.tokens), stretch.tokens_held + room)
            if len(stretch.outputs) > outputs_left:
                end = min(end, stretch.outputs[outputs_left])
            if positions := range(stretch.tokens_held, end):
                batch[stretch] = task, positions
                room = 0 if alone else room - len(positions)
                outputs_left -= sum(position < end for position in stretch.outputs)
            else:
                self._cache.finish(stretch)
        if all(stretch.sequence or stretch.done for _, stretch in unread):
            self._most_attached.pop(background, None)
        return batch

    def _attach(self, task: Task, stretch: Stretch, batch: Iterable[Stretch]) -> bool:
        background, start = task.background, stretch.reusable
        attached = len(self._cache.unfinished(background=background))
        if attached >= self._most_attached.get(background, attached + 1):
            return False
        # What another stretch is about to read will be in the cache after this step.
        coming = max((shared_length(p.tokens, start) for p in batch if not p.writing), default=0)
        if coming and coming >= self._context.cached_length(start) + _WORTH_SHARING_TOKENS:
            return False
        if not self._cache.attach(stretch, task):
            return False
        is_alone = self._running[False] == [task]
        self._cache.drop_leftovers(also_foreground=is_alone and not task.spares_cache)
        return True

    def _decode(self, batch: dict[Stretch, tuple[Task, range]], background: bool) -> None:
        entries, takers = [], []
        for stretch, (_, positions) in batch.items():
            assert stretch.sequence is not None
            if not stretch.writing:
                cached = min(stretch.cached or 0, positions.start)
                stretch.on_progress(positions.start - cached, len(stretch.tokens) - cached)
            for position in positions:
                wanted = position in stretch.outputs
                tap = wanted and position in stretch.taps, stretch.only_layer
                entries.append(BatchToken(stretch.sequence, stretch.tokens[position], wanted, *tap))
                takers += [stretch] * wanted
        if background:  # the odd ones can wait a step
            rows = next(rows for least, rows in _ROWS_AT_A_TIME if len(entries) > least)
            del entries[len(entries) - len(entries) % rows :]
        self._context.cancelled = self._interruption({t.job for t, _ in batch.values()}, background)
        upcoming = sum(len(each.tokens) - places.stop for each, (_, places) in batch.items())
        try:
            outputs = self._context.decode(entries, upcoming)
        except DecodeCancelledError:
            return
        except CacheFullError:
            attached = self._cache.unfinished(background=background)
            if self._cache.make_room(background=background) in attached[1:]:
                self._most_attached[background] = len(attached) - 1
            return
        for stretch, output in zip(takers, outputs, strict=False):
            stretch.outputs.popleft()
            stretch.take(output)
        for stretch in batch:
            if stretch.tokens_held == len(stretch.tokens):
                self._cache.finish(stretch)

    def _interruption(self, jobs: set[Job], background: bool) -> Callable[[], bool]:
        """When to give up a batch. That empties a recurrent model's whole cache."""
        flags = list({job.cancelled for job in jobs})
        if self._context.model.can_rewind:
            flags += [self._call_is_waiting] * background
        elif background or len(self._running[False]) > 1 or self._running[False][0].spares_cache:
            flags = []
        return lambda: any(flag() for flag in flags)
