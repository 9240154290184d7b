"""Eagle from Python. The names in `__all__` are the supported ones."""

import json
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack, cast

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.attaching import read_attachments
from eagle_tui.answering.query import Policy, Query, Result
from eagle_tui.confidence.result import Confidence, EagleScore
from eagle_tui.engine.protocol import Delta, Request, score_request
from eagle_tui.errors import CancelledError, EagleError, UsageError
from eagle_tui.messages import Author, Evidence, Fact, Source, from_pairs, from_user
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import require_default_model
from eagle_tui.settings.kinds import KINDS, convert
from eagle_tui.settings.schema import (
    DEFAULT_SYSTEM,
    MAX_CANDIDATES,
    AnswerSettings,
    EngineSettings,
    LookUpMode,
    ScoreSettings,
)
from eagle_tui.system.jobs import EventStream, Job

__all__ = [
    "Answer",
    "Confidence",
    "EagleError",
    "EagleScore",
    "Evidence",
    "Fact",
    "Model",
    "Source",
    "Stream",
]


@dataclass(frozen=True)
class Answer:
    """`candidates` holds every sample of `best_of`, this one's text among them.

    One that lost may have been `shortened` to the sentence with its claim.
    """

    text: str
    thinking: str | None
    finish: Literal["stop", "length"]
    seed: int
    confidence: Confidence
    candidates: tuple["Answer", ...] = ()
    sources: tuple[Source, ...] = ()
    checks: tuple[Evidence, ...] = ()
    notices: tuple[str, ...] = ()
    author: Author = "model"
    shortened: bool = False


class _Options(TypedDict, total=False):
    history: Iterable[tuple[str, str]]
    system: str
    temperature: float | None
    seed: int | None
    max_tokens: int
    thinking: bool
    files: Iterable[str | os.PathLike[str]]
    look_up: LookUpMode
    check: bool
    schema: Mapping[str, Any] | str


class Stream:
    """Iterate over it for an answer's text as it is written. Leaving the loop stops the model."""

    def __init__(self, run: Callable[[Job], Result]) -> None:
        self._unread: EventStream[Result] | None = EventStream(run)
        self._answer: Answer | None = None

    @property
    def answer(self) -> Answer:
        """The whole answer with its confidence, once the loop has run to its end."""
        if self._answer is None:
            raise EagleError("The answer is not whole. Read the stream to its end first.")
        return self._answer

    def __iter__(self) -> Iterator[str]:
        events, self._unread = self._unread, None
        if events is None:
            raise EagleError("A stream can be read once. Call `stream` again for another answer.")
        for event in events:
            if isinstance(event, Delta) and event.answer:
                yield event.answer
        self._answer = _answers(events.result())[0]


class Model:
    """A loaded model, named as for `eagle -m`. Any number of threads may use it at once."""

    def __init__(
        self,
        name: str | os.PathLike[str] | None = None,
        *,
        window: int | None = None,
        threads: int | None = None,
        gpu_layers: int | None = None,
        offline: bool = False,
    ) -> None:
        chosen = _checked({"window": window, "threads": threads, "gpu_layers": gpu_layers})
        if not isinstance(name, str | os.PathLike | None):
            raise UsageError(f"Give the model's name or path as str, not {type(name).__name__}.")
        if name is None:
            model = require_default_model()
        else:
            model = ensure_model(parse_reference(_plain(os.fspath(name))), Job(), offline=offline)
        self._assistant = Assistant(model, EngineSettings(**chosen, max_candidates=MAX_CANDIDATES))
        self._scoring = ScoreSettings()
        self._close = weakref.finalize(self, self._assistant.close)
        self.name: str = model.name
        self.warnings: tuple[str, ...] = self._assistant.engine.load(Job()).warnings

    def ask(self, question: str, **options: Unpack[_Options]) -> Answer:
        """`history` holds the earlier questions and answers, oldest first."""
        return _answers(self._run(self._query(question, 1, options), Job()))[0]

    def stream(self, question: str, **options: Unpack[_Options]) -> Stream:
        query = self._query(question, 1, options)
        return Stream(lambda job: self._run(query, job))

    def best_of(self, n: int, question: str, **options: Unpack[_Options]) -> Answer:
        """Sample `n` answers together, and return the one to trust."""
        if not isinstance(n, Integral):
            raise UsageError("Give the number of answers first: best_of(5, question).")
        result = self._run(self._query(question, int(n), options), Job())
        answers = _answers(result)
        return replace(answers[result.chosen_candidate], candidates=answers)

    def score(self, question: str, answer: str, *, system: str = DEFAULT_SYSTEM) -> Confidence:
        """How far to trust an answer from anywhere, by what this model knows."""
        settings = AnswerSettings(_plain(system))
        request = score_request(_plain(question), _plain(answer), settings, self._scoring)
        return self._run(Query(request), Job()).best.confidence

    def close(self) -> None:
        """Free the model's memory. That also happens when this object, or Python, goes."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _run(self, query: Query, job: Job) -> Result:
        try:
            return self._assistant.run(query, job)
        except CancelledError as error:
            raise EagleError("This model is closed. Open it again with Model().") from error

    def _query(self, question: str, count: int, options: _Options) -> Query:
        if unknown := options.keys() - _Options.__annotations__.keys():
            known = ", ".join(_Options.__annotations__)
            raise UsageError(f"There is no option '{min(unknown)}'. There are: {known}.")
        history = options.get("history")
        pairs = list(history) if isinstance(history, Iterable) else [history] * bool(history)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise UsageError("Give `history` as a list of (question, answer) pairs.")
        earlier = from_pairs((_plain(asked), _plain(said)) for asked, said in cast(Any, pairs))
        values = _checked({name: value for name, value in options.items() if name in KINDS})
        policy = Policy(values.pop("look_up", "never"), values.pop("check", True))
        files, notices = read_attachments(_paths(options.get("files") or ()))
        messages = (*earlier, from_user(*files, _plain(question)))
        schema = _schema(options.get("schema"))
        request = Request(messages, AnswerSettings(**values), self._scoring, count, schema=schema)
        return Query(request, policy, notices=notices)


def _paths(files: Any) -> list[Path]:
    try:
        return list(map(Path, [files] if isinstance(files, str | os.PathLike) else files))
    except TypeError as error:
        raise UsageError("Give `files` as a list of paths.") from error


def _schema(schema: object) -> str | None:
    if schema is None:
        return None
    try:
        return _plain(schema) if isinstance(schema, str) else json.dumps(schema)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(
            "Give `schema` as a dict or as JSON, such as Pydantic's `model_json_schema()`."
        ) from error


def _checked(values: dict[str, object]) -> dict[str, Any]:
    return {
        name: convert(name, _plain(value) if isinstance(value, str) else value)
        for name, value in values.items()
        if value is not None
    }


def _plain(text: object) -> str:
    """The engine's process does not have the caller's classes, such as a StrEnum."""
    if not isinstance(text, str):
        raise UsageError(f"Give questions and answers as str, not {type(text).__name__}.")
    return str.__str__(text)


def _answers(result: Result) -> tuple[Answer, ...]:
    return tuple(
        Answer(
            each.answer,
            each.thinking,
            "length" if each.finish == "length" else "stop",
            cast(int, result.attempts[0].candidate.seed if each.seed is None else each.seed),
            each.confidence,
            sources=result.winner.sources,
            checks=result.checks_of(each),
            notices=result.notices,
            author=each.author,
            shortened=each.shortened,
        )
        for each in result.candidates
    )
