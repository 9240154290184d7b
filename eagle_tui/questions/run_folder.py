"""The files of an evaluation run, written so that a kill at any moment loses no finished answer."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from eagle_tui.errors import EagleError
from eagle_tui.text_files import write_whole

FORMAT_VERSION = 1
Record = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

_MANIFEST, _RECORDS, _MEASUREMENTS = "run.json", "records.jsonl", "methods.jsonl"
_RECORD_FIELDS = {
    "id",
    "question",
    "answers",
    "answer",
    "correct",
    "finish",
    "seed",
    "scores",
    "thinking",
}


class RunFolder:
    """A run on disk. Write to it only inside `open_run`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.setup = _read_manifest(path)
        self.records = _read_lines(path / _RECORDS, _RECORD_FIELDS)
        lines = _read_lines(path / _MEASUREMENTS, {"id", "answer", "method", "value"})
        self._measurements = {(m["id"], m["answer"], m["method"]): m["value"] for m in lines}

    def add(self, record: Record, arrays: Arrays) -> None:
        """The record is written last: its line is what makes the question done."""
        # A hash, since an id is the user's text and may be no fit name for a file.
        name = hashlib.sha256(json.dumps(record["id"]).encode()).hexdigest()[:20]
        record = record | {"signals": f"signals/{name}.npz"}
        np.savez(self.path / record["signals"], allow_pickle=False, **arrays)
        self._append(_RECORDS, record)
        self.records.append(record)

    def arrays(self, record: Record) -> Arrays:
        try:
            with np.load(self.path / record["signals"], allow_pickle=False) as arrays:
                return dict(arrays)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise EagleError(
                f"The signals of question {record['id']} are missing or damaged. Delete its line "
                f"in {self.path / _RECORDS}, and it will be asked again."
            ) from error

    def replace_records(self, records: list[Record]) -> None:
        write_whole(self.path / _RECORDS, "".join(json.dumps(record) + "\n" for record in records))
        self.records = records

    def add_measurement(self, record: Record, method: str, value: object) -> None:
        """Keep what a method that costs model time found for the record's answer."""
        line = {"id": record["id"], "answer": record["answer"], "method": method, "value": value}
        self._append(_MEASUREMENTS, line)
        self._measurements[record["id"], record["answer"], method] = value

    def has_measurement(self, record: Record, method: str) -> bool:
        return (record["id"], record["answer"], method) in self._measurements

    def measurement(self, record: Record, method: str) -> Any:
        return self._measurements.get((record["id"], record["answer"], method))

    def _append(self, name: str, line: Record) -> None:
        with (self.path / name).open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(line) + "\n")


def is_run(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


def versioned_json(content: dict[str, object]) -> str:
    return json.dumps({"version": FORMAT_VERSION, **content}, indent=2) + "\n"


@contextmanager
def open_run(path: Path, setup: dict[str, object]) -> Iterator[RunFolder]:
    """Begin a run, or take up one with the same `setup`. No other Eagle can write meanwhile."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        with FileLock(path / "run.lock", blocking=False):
            _claim(path, json.loads(json.dumps(setup)))
            (path / "signals").mkdir(exist_ok=True)
            for log in (path / _RECORDS, path / _MEASUREMENTS):
                _drop_torn_line(log)
            yield RunFolder(path)
    except Timeout as error:
        raise EagleError(f"Another Eagle is writing to {path}. Let it finish first.") from error
    except OSError as error:
        raise EagleError(
            f"Cannot write to {path}: {error.strerror}. Check its permissions and free space."
        ) from error


def _claim(path: Path, setup: dict[str, object]) -> None:
    if is_run(path):
        stored = _read_manifest(path)
        changed = [key for key, value in setup.items() if stored.get(key) != value]
        if not changed:
            return
        if (path / _RECORDS).exists():  # else it never got as far as an answer
            raise EagleError(
                f"{path} holds a run that differs in: {', '.join(changed)}. Repeat the "
                f"settings in {path / _MANIFEST} to resume it, or use a new --out."
            )
    elif any((path / name).exists() for name in (_RECORDS, "summary.json")):
        raise EagleError(f"{path} holds results without a run.json. Use a new --out.")
    write_whole(path / _MANIFEST, versioned_json(setup))


def _read_manifest(path: Path) -> dict[str, Any]:
    try:
        stored = dict(json.loads((path / _MANIFEST).read_bytes()))
    except (ValueError, TypeError) as error:
        raise EagleError(f"{path / _MANIFEST} is damaged. Use a new --out.") from error
    if stored.get("version") != FORMAT_VERSION:
        raise EagleError(f"{path / _MANIFEST} is from a newer Eagle. Update, or use a new --out.")
    return stored


def _read_lines(path: Path, keys: set[str]) -> list[Record]:
    *lines, _torn = path.read_bytes().split(b"\n") if path.exists() else [b""]
    records = []
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            if not keys <= record.keys():
                raise ValueError
        except (ValueError, AttributeError) as error:
            raise EagleError(
                f"{path}, line {number} is damaged. Delete that line, and its question will be "
                "asked again."
            ) from error
        records.append(record)
    return records


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        with path.open("r+b") as file:
            file.truncate(file.read().rfind(b"\n") + 1)
