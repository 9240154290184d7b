"""Asks a child process what the installed llama.cpp can do, since loading it may crash."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from eagle_tui.engine.builds import environment_for
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.system.child import Child
from eagle_tui.system.install import blames_build, repair_command, require_llama_cpp
from eagle_tui.system.jobs import Job
from eagle_tui.text import format_size
from gguf_bridge.host import default_threads


@dataclass(frozen=True)
class ProbeRequest:
    pass


@dataclass(frozen=True)
class Build:
    gpus: list[str]
    threads: int


def probe_build(libraries: Path | None = None) -> Build:
    with closing(
        Child("eagle_tui.engine.worker", "llama.cpp", environment_for(libraries))
    ) as child:
        try:
            build: Build = child.call(ProbeRequest(), Job())
        except ChildDiedError as error:
            if blames_build(error):
                raise  # it names a cure of its own
            raise EagleError(f"{error} Repair it with: {repair_command()}") from error
    return build


def describe_build() -> Build:
    """Runs in the child."""
    require_llama_cpp()
    from gguf_bridge.devices import gpus

    names = [f"{g.backend} ({g.description}, {format_size(g.free_bytes)} free)" for g in gpus()]
    return Build(names, default_threads())
