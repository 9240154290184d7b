"""Measures once, while nobody waits, how a model runs best here. The next load goes by that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from eagle_tui.system.digest import digest
from eagle_tui.system.files import write_whole
from eagle_tui.system.install import REQUIREMENT
from eagle_tui.system.paths import home
from gguf_bridge import host
from gguf_bridge.context import Context
from gguf_bridge.errors import BridgeError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.native import llama
from gguf_bridge.options import Tuning
from gguf_bridge.tuning import MachineBusyError, measure

_VERSION = 1
_IDLE_SECONDS = 30.0
_SMALLEST_BYTES = 300e6  # a smaller model is quick in any case, and too quick to time well


@dataclass(frozen=True)
class _Stored:
    version: int
    tuning: Tuning


class Tuner:
    """`patience` is how long the engine must be idle before `measure`, or None if it never is."""

    def __init__(self, file: GGUFFile) -> None:
        cores = host.default_threads(), host.logical_cores()
        build = REQUIREMENT, llama.llama_print_system_info().decode()
        key = digest([str(file.path.resolve()), file.weight_bytes, cores, build])
        self._path = home() / "tunings" / f"{key[:16]}.json"
        self.stored = self._read()
        is_wanted = self.stored is None and file.weight_bytes >= _SMALLEST_BYTES
        self.patience = _IDLE_SECONDS if is_wanted else None

    def measure(self, context: Context, call_is_waiting: Callable[[], bool]) -> None:
        """It gives up for any call, and on a busy machine. Each new try waits twice as long."""
        try:
            self.keep(measure(context, call_is_waiting))
        except (BridgeError, MachineBusyError):
            self.patience = self.patience and 2 * self.patience

    def keep(self, tuning: Tuning) -> None:
        self.patience = None
        with suppress(OSError):
            home().mkdir(0o700, parents=True, exist_ok=True)
            write_whole(self._path, msgspec.json.encode(_Stored(_VERSION, tuning)).decode())

    def _read(self) -> Tuning | None:
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
            return stored.tuning if stored.version == _VERSION else None
        return None
