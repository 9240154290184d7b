"""The files of an evaluation run, written so that a kill at any moment loses no finished answer."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from eagle_tui.errors import EagleError
from eagle_tui.messages import (
    NO_ANSWER,
    RATING_SKIPPED,
    EarlierAnswer,
    Fact,
    Finish,
    Observation,
    SelfRating,
    State,
    Token,
    Unrated,
)
from eagle_tui.runs.format import FORMAT_VERSION, Measurement, Record, RunSetup, Sample
from eagle_tui.system.files import write_whole

_Content = TypeVar("_Content")
_Tokens = list[tuple[int, float, float]]
_Rivals = list[tuple[tuple[str, Annotated[float, msgspec.Meta(le=0)]], ...]]

_MANIFEST, _RECORDS, _MEASUREMENTS = "run.json", "records.jsonl", "methods.jsonl"
_TOKEN_ARRAYS = ("token_logprobs", "token_entropies", "token_texts")
_RATING_ARRAYS = ("layer_logits", "answer_states", "score_states")
_FOR_OWNER = partial(os.open, mode=0o600)
_DELETE_LINE = "Delete that line, and its work will be done again."


class _Header(msgspec.Struct):
    version: int


class _OwnAnswer(msgspec.Struct):
    answer: str
    finish: Finish
    tokens: _Tokens

    @property
    def observation(self) -> Observation:
        return Observation(self.answer, finish=self.finish, tokens=_tokens(self.tokens))


class _Related(msgspec.Struct):
    """The other answers that one is judged by: those of its history, or the model's own."""

    earlier: list[_Tokens] = []
    own: _OwnAnswer | None = None
    shown: dict[int, tuple[float | None, tuple[Fact, ...]]] = {}  # of those that the meter judged

    @property
    def earlier_answers(self) -> tuple[EarlierAnswer, ...]:
        return tuple(
            EarlierAnswer(_tokens(tokens), turn in self.shown, *self.shown.get(turn, (None, ())))
            for turn, tokens in enumerate(self.earlier)
        )


class RunFolder:
    """A run on disk. Write to it only inside `open_run`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.setup = read_setup(path)
        self.records = _read_lines(path / _RECORDS, Record)
        self._lines = {record.id: line for line, record in enumerate(self.records, 1)}
        self._shapes: dict[str, tuple[tuple[int, ...], int]] = {}
        self._measurements: dict[tuple[str, str, str], Any] = {}
        for record in self.records:
            if len(record.candidates) != (self.setup.best_of or 0) and not record.given:
                raise self._damaged(record, f"its `candidates` are not as many as {_MANIFEST} says")
        for line, found in enumerate(_read_lines(path / _MEASUREMENTS, Measurement), 1):
            self._measurements[found.id, found.answer, found.method] = found.value
            if found.value is not None:
                self._require_one_shape(_MEASUREMENTS, line, found.method, np.shape(found.value))

    def add(self, record: Record, observations: Sequence[Observation]) -> None:
        """The record is written last: its line is what makes the question done."""
        arrays: dict[str, Any] = {"question_states_0": observations[0].question_state}
        if record.history or record.given:
            arrays["related_texts_0"] = np.array([_related_json(observations[0])])
        for index, observation in enumerate(observations):
            arrays |= {f"{name}_{index}": array for name, array in _as_arrays(observation).items()}
        with open(self.path / record.signals, "wb", opener=_FOR_OWNER) as file:
            np.savez(file, allow_pickle=False, **arrays)
        self._append(_RECORDS, record)
        self.records.append(record)
        self._lines[record.id] = len(self.records)

    def replace_records(self, records: list[Record]) -> None:
        write_whole(self.path / _RECORDS, "".join(map(_json_line, records)))
        self.records = records
        self._lines = {record.id: line for line, record in enumerate(records, 1)}

    def observations(self, record: Record) -> list[Observation]:
        """The record's candidates as the engine gave them. An older run has no rivals."""
        samples = record.candidates or [record]
        return [self._observation(record, index, sample) for index, sample in enumerate(samples)]

    def chosen(self, record: Record) -> Observation:
        return self.observations(record)[record.chosen or 0]

    def layer_logits(self, record: Record) -> NDArray[np.float32]:
        """Of the record's own answer, which was scored."""
        rating = self.chosen(record).rating
        assert isinstance(rating, SelfRating)
        return rating.layer_logits

    def question_states(self, record: Record) -> State:
        """Kept even for an answer that was not scored."""
        return self._arrays(record, 0, ["question_states"])[0]

    def add_measurement(self, record: Record, method: str, value: object) -> None:
        self._append(_MEASUREMENTS, Measurement(record.id, record.answer, method, value))
        self._measurements[record.id, record.answer, method] = value

    def has_measurement(self, record: Record, method: str) -> bool:
        return (record.id, record.answer, method) in self._measurements

    def measurement(self, record: Record, method: str) -> Any:
        return self._measurements.get((record.id, record.answer, method))

    def _append(self, name: str, line: Record | Measurement) -> None:
        with open(self.path / name, "a", encoding="utf-8", newline="\n", opener=_FOR_OWNER) as file:
            file.write(_json_line(line))

    def _observation(self, record: Record, index: int, sample: Sample) -> Observation:
        code, said = sample.reason_code, (sample.answer, record.author or "model")
        grounds = next((g.grounds for g in record.grounded if (g.answer, g.author) == said), None)
        bare = Observation(
            sample.answer,
            sample.thinking,
            sample.finish,
            sample.seed,
            self.setup.sampling.temperature,
            given=record.given,
            looped=code == "repeating",
            cut_thought=code == "cut_thought",
            shortened=sample.shortened,
            rating=Unrated(code, "It was not scored.") if sample.answer and code else NO_ANSWER,
            grounds=grounds,
            author=said[1],
        )
        if sample.scores["likelihood"] is None:
            return bare
        rated = _RATING_ARRAYS if sample.scores["eagle"] is not None else ()
        names = ["question_states", *_TOKEN_ARRAYS, *rated]
        state, logprobs, entropies, texts, *scoring = self._arrays(record, index, names)
        misshapen = not len(logprobs) == len(entropies) == len(texts)
        rating: SelfRating | Unrated = RATING_SKIPPED
        if scoring:
            logits, prompt = scoring[0], self.setup.score_prompt
            misshapen |= logits.shape[1] != 10 or len(logits) < (self.setup.layers or 0)
            rating = SelfRating(prompt.name, prompt.maximum, logits, scoring[1], scoring[2])
        if misshapen:
            raise self._damaged(record, f"the arrays in {record.signals} have the wrong shapes")
        ends = list(accumulate(map(len, texts)))
        rivals = self._rivals(record, index, len(ends))
        tokens = tuple(map(Token, ends, logprobs.tolist(), entropies.tolist(), rivals))
        thought = ends.count(0) if sample.thinking else 0
        related, written = self._related(record), None
        if self._holds(record, f"writing_states_{index}"):
            (written,) = self._arrays(record, index, ["writing_states"])
        return replace(
            bare,
            thinking_tokens=self._placed_in_thinking(record, index, tokens[:thought]),
            tokens=tokens[thought:],
            question_state=state,
            writing_state=written,
            rating=rating,
            earlier=related.earlier_answers,
            own=related.own.observation if related.own else None,
        )

    def _placed_in_thinking(
        self, record: Record, index: int, tokens: tuple[Token, ...]
    ) -> tuple[Token, ...]:
        """A run of version 1 does not say where they end, so there they all end at 0."""
        if not (tokens and self._holds(record, f"thinking_texts_{index}")):
            return tokens
        (texts,) = self._arrays(record, index, ["thinking_texts"])
        if len(texts) != len(tokens):
            raise self._damaged(record, f"the arrays in {record.signals} have the wrong shapes")
        ends = accumulate(map(len, texts))
        return tuple(token._replace(end=end) for token, end in zip(tokens, ends, strict=True))

    def _rivals(self, record: Record, index: int, count: int) -> _Rivals:
        if not self._holds(record, f"rival_texts_{index}"):
            return [()] * count
        rivals = self._json(record, index, "rival_texts", _Rivals)
        if len(rivals) != count:
            raise self._damaged(record, f"the arrays in {record.signals} have the wrong shapes")
        return rivals

    def _holds(self, record: Record, name: str) -> bool:
        with np.load(self.path / record.signals, allow_pickle=False) as file:
            return name in file

    def _related(self, record: Record) -> _Related:
        if not (record.history or record.given):
            return _Related()
        return self._json(record, 0, "related_texts", _Related)

    def _json(self, record: Record, index: int, name: str, kind: type[_Content]) -> _Content:
        (text,) = self._arrays(record, index, [name])
        try:
            return msgspec.convert(json.loads(text[0]), kind, str_keys=True)
        except (msgspec.ValidationError, json.JSONDecodeError, RecursionError) as error:
            raise self._damaged(
                record, f"{name}_{index} in {record.signals} is not valid"
            ) from error

    def _arrays(self, record: Record, index: int, names: list[str]) -> list[NDArray[Any]]:
        try:
            with np.load(self.path / record.signals, allow_pickle=False) as file:
                arrays = [np.asarray(file[f"{name}_{index}"]) for name in names]
        except Exception as error:  # numpy and zipfile raise a dozen kinds on a damaged file
            raise self._damaged(record, f"{record.signals} is missing or incomplete") from error
        for name, array in zip(names, arrays, strict=True):
            form = ("U" if name.endswith("_texts") else "f", 2 if name == "layer_logits" else 1)
            fits = (array.dtype.kind, array.ndim) == form and array.size
            if not fits or (array.dtype.kind == "f" and not np.isfinite(array).all()):
                raise self._damaged(record, f"{name}_{index} in {record.signals} is not valid")
            if name.endswith(("_states", "_logits")):
                kind = name.partition("_")[2]  # "states" or "logits"
                self._require_one_shape(_RECORDS, self._lines[record.id], kind, array.shape)
        return arrays

    def _require_one_shape(self, file: str, line: int, kind: str, shape: tuple[int, ...]) -> None:
        known, first = self._shapes.setdefault(kind, (shape, line))
        if shape != known:  # either may be the damaged one
            lines = f"line {first}" if first == line else f"line {first} and line {line}"
            raise EagleError(
                f"{self.path / file} is damaged: the {kind} of {lines} differ in size. Delete "
                f"{lines}, and that work will be done again."
            )

    def _damaged(self, record: Record, cause: str) -> EagleError:
        place = f"{self.path / _RECORDS}, line {self._lines[record.id]}"
        return EagleError(f"{place} is damaged: {cause}. {_DELETE_LINE}")


def is_stored(observation: Observation) -> bool:
    """Whether a run keeps its measurements."""
    return isinstance(observation.rating, SelfRating) or observation.rating == RATING_SKIPPED


def _as_arrays(observation: Observation) -> dict[str, object]:
    """A token's text is what it added to the answer: nothing, while the model thinks."""
    if not is_stored(observation):
        return {}
    spans = pairwise([0, *(token.end for token in observation.tokens)])
    texts = [""] * len(observation.thinking_tokens) + [observation.answer[a:b] for a, b in spans]
    figures = np.array([(t.logprob, t.entropy) for t in observation.all_tokens], np.float32).T
    arrays = dict(zip(_TOKEN_ARRAYS, (*figures, np.array(texts)), strict=True))
    arrays["rival_texts"] = np.array([json.dumps([t.rivals for t in observation.all_tokens])])
    if observation.thinking:
        # Tokens that come before the answer's first character are read back as thinking.
        ends = [token.end for token in observation.thinking_tokens]
        ends += [len(observation.thinking)] * sum(not token.end for token in observation.tokens)
        pieces = [observation.thinking[a:b] for a, b in pairwise([0, *ends])]
        arrays["thinking_texts"] = np.array(pieces)
    if observation.writing_state is not None:
        arrays["writing_states"] = observation.writing_state
    if isinstance(rating := observation.rating, SelfRating):
        scoring = rating.layer_logits, rating.answer_state, rating.score_state
        arrays |= dict(zip(_RATING_ARRAYS, scoring, strict=True))
    return dict(arrays, question_states=observation.question_state)


def _related_json(observation: Observation) -> str:
    own = observation.own
    related = _Related(
        [[token[:3] for token in each.tokens] for each in observation.earlier],
        _OwnAnswer(own.answer, own.finish, [token[:3] for token in own.tokens]) if own else None,
        {n: (e.probability, e.facts) for n, e in enumerate(observation.earlier) if e.judged},
    )
    return json.dumps(msgspec.to_builtins(related))


def _tokens(stored: _Tokens) -> tuple[Token, ...]:
    return tuple(Token(*figures) for figures in stored)


def is_run(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


def versioned_json(content: dict[str, object]) -> str:
    return json.dumps({"version": FORMAT_VERSION, **content}, indent=2) + "\n"


@contextmanager
def open_run(path: Path, setup: RunSetup) -> Iterator[RunFolder]:
    """Begin a run, or take up one with the same `setup`. No other Eagle can write meanwhile."""
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(path / "run.lock", blocking=False):
            _claim(path, setup)
            (path / "signals").mkdir(0o700, exist_ok=True)
            for name in (_MANIFEST, _RECORDS, _MEASUREMENTS, "signals"):
                with suppress(OSError):  # it may be an earlier release's, which others could read
                    (path / name).chmod((path / name).stat().st_mode & 0o700)
            for log in (path / _RECORDS, path / _MEASUREMENTS):
                _drop_torn_line(log)
            yield RunFolder(path)
    except Timeout as error:
        raise EagleError(f"Another Eagle is writing to {path}. Let it finish first.") from error
    except OSError as error:
        raise EagleError(
            f"Cannot write to {path}: {error.strerror}. Check its permissions and free space."
        ) from error


def differences(path: Path, setup: RunSetup) -> list[str]:
    """Whether the model may think makes none, if it never did."""
    changed = setup.differences(stored := read_setup(path))
    if changed == ["thinking"] and stored.thinking:
        return changed * any(each.thinking for each in _read_lines(path / _RECORDS, Record))
    return changed


def _claim(path: Path, setup: RunSetup) -> None:
    if is_run(path):
        changed = differences(path, setup)
        if not changed:
            return
        if (path / _RECORDS).exists():  # else it never got as far as an answer
            raise EagleError(
                f"{path} holds a run that differs in: {', '.join(changed)}. Repeat the "
                f"settings in {path / _MANIFEST} to resume it, or use a new --out."
            )
    elif any((path / name).exists() for name in (_RECORDS, "summary.json")):
        raise EagleError(f"{path} holds results without a run.json. Use a new --out.")
    write_whole(path / _MANIFEST, versioned_json(msgspec.to_builtins(setup)))


def read_setup(folder: Path) -> RunSetup:
    path, way_out = folder / _MANIFEST, f"Restore it, or move {folder} away to begin again."
    data = _read_bytes(path)
    if _decode(data, _Header, str(path), way_out).version not in (1, FORMAT_VERSION):
        raise EagleError(f"{path} is from a newer Eagle. Update, or use a new --out.")
    return _decode(data, RunSetup, str(path), way_out)


def _read_lines(path: Path, kind: type[_Content]) -> list[_Content]:
    *lines, _torn = _read_bytes(path).split(b"\n") if path.exists() else [b""]
    return [_decode(s, kind, f"{path}, line {n}", _DELETE_LINE) for n, s in enumerate(lines, 1)]


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise EagleError(f"Cannot read {path}: {error.strerror}. Check that file.") from error


def _decode(data: bytes, kind: type[_Content], place: str, way_out: str) -> _Content:
    # msgspec's own JSON refuses lone surrogates, which an id or a question may hold. It does
    # read the integers, since `int` raises a bare ValueError on a very long one.
    try:
        return msgspec.convert(json.loads(data, parse_int=msgspec.json.decode), kind)
    except msgspec.ValidationError as error:
        raise EagleError(f"{place} is damaged: {error}. {way_out}") from error
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise EagleError(f"{place} is damaged: it is not valid JSON. {way_out}") from error


def _json_line(line: Record | Measurement) -> str:
    return json.dumps(msgspec.to_builtins(line)) + "\n"


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        with path.open("r+b") as file:
            file.truncate(file.read().rfind(b"\n") + 1)
