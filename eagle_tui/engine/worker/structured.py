"""The work on a request's schema, which is bounded, and is done beside the model's."""

import math
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

import psutil

from eagle_tui.engine.protocol import Rated
from eagle_tui.engine.schema import Grammar, refusal
from eagle_tui.engine.worker.stretches import Steps
from eagle_tui.errors import CancelledError, ChildDiedError
from eagle_tui.system.child import Call, Child, outcome_of
from eagle_tui.system.jobs import Job
from gguf_bridge.grammar import GrammarError, compiled
from gguf_bridge.vocabulary import Vocabulary

MAX_CHARACTERS = 20_000
_PROCESSOR_SECONDS, _MEMORY_BYTES = 1, 200_000_000
_AT_ONCE = 16
_Result = TypeVar("_Result")


class Schemas:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._threads = vocabulary, ThreadPoolExecutor(_AT_ONCE)

    def compile(self, schema: str) -> Future[Grammar]:
        def work() -> Grammar:
            grammar = _grammar(schema)
            compiled(self._vocabulary, grammar.text)
            return grammar

        return self._threads.submit(work)

    def finish_if_valid(self, call: Call, grammar: Future[Grammar], outcome: object) -> None:
        """Whole answers to a loose grammar are first checked against the schema itself."""
        if not (isinstance(outcome, Rated) and grammar.result().loose):
            return call.finish(outcome)
        answers = [each.answer for each in outcome.observations if each.finish == "stop"]
        check = partial(_in_child, call.request.schema, answers)
        self._threads.submit(lambda: call.finish(outcome_of(check) or outcome))
        return None


def explaining_failure(steps: Steps[_Result]) -> Steps[_Result]:
    try:
        return (yield from steps)
    except GrammarError as error:
        raise refusal(f"no answer could be written to it at a bounded cost ({error})") from error


@lru_cache(maxsize=64)
def _grammar(schema: str) -> Grammar:
    if len(schema) > MAX_CHARACTERS:
        raise refusal(f"it is over the limit of {MAX_CHARACTERS:,} characters")
    grammar: Grammar = _in_child(schema, None)
    return grammar


def _in_child(schema: str, answers: list[str] | None) -> Any:
    """The processor's time is counted, so that a busy computer refuses no more than an idle one."""
    deadline = math.inf

    def start_counting(_event: object) -> None:
        nonlocal deadline
        with suppress(psutil.Error):
            deadline = sum(psutil.Process(child.pid).cpu_times()[:2]) + _PROCESSOR_SECONDS

    def is_too_costly() -> bool:
        with suppress(psutil.Error):
            process = psutil.Process(child.pid)
            seconds, memory = sum(process.cpu_times()[:2]), process.memory_info().rss
            return seconds > deadline or memory > _MEMORY_BYTES
        return False

    with closing(Child("eagle_tui.engine.schema_worker", "Its reader")) as child:
        try:
            return child.wait(child.begin((schema, answers)), Job(start_counting, is_too_costly))
        except CancelledError as error:
            limits = f"{_PROCESSOR_SECONDS} second or {_MEMORY_BYTES // 10**6} MB"
            raise refusal(f"it takes over {limits} to work through") from error
        except ChildDiedError as error:
            raise refusal(str(error).rstrip(".")) from error
