"""Reading the beginning of a prompt whose question is still being typed."""

from pathlib import Path

from eagle_tui.engine.worker.disk_cache import DiskCache
from eagle_tui.engine.worker.scheduler import Work
from eagle_tui.engine.worker.stretches import Steps, Stretch
from gguf_bridge.context import shared_length

# The last tokens may merge with the word that follows, and not every model can rewind.
_UNSURE_TOKENS = 2


def reading_ahead(prompts: list[list[int]], disk: DiskCache, folder: Path | None) -> Work:
    """What the two prompts begin with. Nothing of it is stored, since it has not been sent."""
    tokens = prompts[0][: max(shared_length(*prompts) - _UNSURE_TOKENS, 0)]

    def steps() -> Steps[None]:
        if not disk.is_current(folder):
            disk.restore(folder, tokens)
        yield [Stretch(tokens)]

    return Work(steps(), tokens)
