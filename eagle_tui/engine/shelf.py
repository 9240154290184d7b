"""Keeps a conversation's attention cache on disk, so that reopening it is not reading it again.

All of it is best effort: without a file, or with a damaged one, the conversation is read as usual.
"""

import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

from eagle_tui.digest import digest
from eagle_tui.install import REQUIREMENT
from gguf_bridge import snapshot
from gguf_bridge.context import Context, Sequence, shared_length

_FORMAT_VERSION = 1
_BUDGET_BYTES = 2 * 10**9
_LEFT_FREE_BYTES = 10**9
# Fewer tokens are read sooner than hundreds of megabytes are written.
_WORTHWHILE_TOKENS = 256
_CHUNK_BYTES = 1 << 20


class Shelf:
    """A conversation has a folder, and in it `KEY.CHECKSUM.kv` for each model."""

    def __init__(self, context: Context) -> None:
        self._context = context
        model = context.model
        stats = [(str(path), path.stat()) for path in model.file.paths]
        parts = [(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats]
        self._key = digest([_FORMAT_VERSION, REQUIREMENT, model.backend, parts])[:16]
        self._folder: Path | None = None
        self._sequences: list[Sequence] = []

    def turn_to(self, folder: Path | None, tokens: list[int]) -> None:
        """Before `tokens` replace the cache: put away another conversation, and fetch this one."""
        if folder != self._folder:
            self.put_away()
        self._folder = None
        if folder is None:
            return
        with suppress(OSError):
            path, reusable = self._stored(folder, tokens)
            if path and reusable >= self._context.cached_length(tokens) + _WORTHWHILE_TOKENS // 2:
                if path.name == self._name(path):
                    snapshot.restore_snapshot(self._context, path)
                    os.utime(path)
                else:
                    path.unlink()

    def hold(self, folder: Path | None, history: Sequence, answer: Sequence | None) -> None:
        """Note what the cache holds now. It is written only when it is about to be lost."""
        # The next prompt may spell an answer otherwise, which only a plain cache can go back over.
        self._sequences = [answer, history] if answer and self._plain else [history]
        if folder is not None and len(self._sequences[0].tokens) >= _WORTHWHILE_TOKENS:
            with suppress(OSError):
                folder.parent.mkdir(0o700, exist_ok=True)
                folder.mkdir(0o700, exist_ok=True)
                self._folder = folder

    def put_away(self) -> None:
        """Deleting a conversation takes its folder away, and then nothing is written."""
        folder, self._folder = self._folder, None
        sequence = next((s for s in self._sequences if s in self._context.sequences), None)
        if folder is None or sequence is None:
            return
        with suppress(OSError):
            unsaved = len(sequence.tokens) - self._stored(folder, sequence.tokens)[1]
            if unsaved >= _WORTHWHILE_TOKENS // 4:
                self._write(folder, sequence)

    @property
    def _plain(self) -> bool:
        return self._context.model.rewinds_anywhere

    def _stored(self, folder: Path, tokens: list[int]) -> tuple[Path | None, int]:
        """This model's file, and how many of `tokens` it would spare."""
        for path in folder.glob(f"{self._key}.*.kv"):
            stored = snapshot.snapshot_tokens(path, self._context.model.window)
            shared = shared_length(stored, tokens)
            return path, shared if self._plain or shared == len(stored) else 0
        return None, 0

    def _write(self, folder: Path, sequence: Sequence) -> None:
        size = snapshot.snapshot_size(self._context, sequence)
        if size > min(_BUDGET_BYTES, shutil.disk_usage(folder).free - _LEFT_FREE_BYTES):
            return
        for earlier in folder.glob(f"{self._key}.*"):
            earlier.unlink()
        _make_room(folder.parent, size)
        draft = folder / f"{self._key}.{os.getpid()}.tmp"
        try:
            if snapshot.save_snapshot(self._context, sequence, draft):
                draft.replace(folder / self._name(draft))
        finally:
            draft.unlink(missing_ok=True)

    def _name(self, path: Path) -> str:
        """llama.cpp would take damaged numbers as they are, and the meter would rest on them."""
        checksum = 0
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
        return f"{self._key}.{checksum:08x}.kv"


def _make_room(shelves: Path, size: int) -> None:
    """Delete the files that were used longest ago."""
    files = [path for pattern in ("*/*.kv", "*/*.tmp") for path in shelves.glob(pattern)]
    for path in sorted(files, key=lambda path: path.stat().st_mtime, reverse=True):
        size += path.stat().st_size
        if size > _BUDGET_BYTES:
            path.unlink()
