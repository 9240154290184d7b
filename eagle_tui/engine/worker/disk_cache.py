"""Keeps a conversation's attention cache on disk, so that reopening it is not reading it again.

All of it is best effort: without a file, or with a damaged one, the conversation is read as usual.
"""

import os
import shutil
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from eagle_tui.engine.worker.cache import Cache
from eagle_tui.engine.worker.stretches import Stretch
from eagle_tui.system.digest import digest
from eagle_tui.system.install import REQUIREMENT
from gguf_bridge import snapshot
from gguf_bridge.context import Sequence, shared_length

_FORMAT_VERSION = 1
_BUDGET_BYTES = 2 * 10**9
_LEFT_FREE_BYTES = 10**9
# Fewer tokens are read sooner than hundreds of megabytes are written.
_WORTHWHILE_TOKENS = 256
_CHUNK_BYTES = 1 << 20


class DiskCache:
    """A conversation has a folder, and in it `KEY.CHECKSUM.kv` for each model."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._context = cache, cache.context
        model = cache.context.model
        stats = [(str(path), path.stat()) for path in model.file.paths]
        parts = [(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats]
        layout = [] if cache.context.tuning.flash_attention else ["values by channel"]
        self._key = digest([_FORMAT_VERSION, REQUIREMENT, model.backend, parts, *layout])[:16]
        self._unsaved: tuple[Path, Sequence] | None = None
        cache.before_drop = self._before_drop

    def is_current(self, folder: Path | None) -> bool:
        return self._unsaved is not None and self._unsaved[0] == folder

    def restore(self, folder: Path | None, tokens: list[int]) -> None:
        """Before `tokens` are read: load the conversation's file, if it spares enough of them."""
        if folder is None:
            return
        if self.is_current(folder):
            self._unsaved = None  # the conversation goes on
        self.save()
        with suppress(OSError):
            path, reusable = self._stored(folder, tokens)
            if path and reusable >= self._context.cached_length(tokens) + _WORTHWHILE_TOKENS // 2:
                if path.name == self._name(path):
                    self._cache.replace_all(partial(snapshot.restore_snapshot, self._context, path))
                    os.utime(path)
                else:
                    path.unlink()

    def note(self, folder: Path | None, history: Stretch, answer: Stretch) -> None:
        """The cache holds this conversation now. It is written only when it is about to be lost."""
        # The next prompt may spell an answer otherwise, which only a plain cache can go back over.
        sequence = (answer if self._plain else history).sequence
        if folder is not None and sequence and len(sequence.tokens) >= _WORTHWHILE_TOKENS:
            with suppress(OSError):
                for each in (folder.parent.parent, folder.parent, folder):  # from Eagle's home on
                    each.mkdir(0o700, parents=True, exist_ok=True)
                self._unsaved = folder, sequence

    def save(self) -> None:
        """Deleting a conversation takes its folder away, and then nothing is written."""
        if self._unsaved is None:
            return
        (folder, sequence), self._unsaved = self._unsaved, None
        with suppress(OSError):
            new = len(sequence.tokens) - self._stored(folder, sequence.tokens)[1]
            if new >= _WORTHWHILE_TOKENS // 4:
                self._write(folder, sequence)

    def _before_drop(self, sequence: Sequence) -> None:
        if self._unsaved and self._unsaved[1] is sequence:
            self.save()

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
            draft.touch(0o600)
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


def _make_room(folders: Path, size: int) -> None:
    """Delete the files that were used longest ago."""
    files = [path for pattern in ("*/*.kv", "*/*.tmp") for path in folders.glob(pattern)]
    for path in sorted(files, key=lambda path: path.stat().st_mtime, reverse=True):
        size += path.stat().st_size
        if size > _BUDGET_BYTES:
            path.unlink()
