"""The build of llama.cpp that Eagle keeps in its own folder, where no installer undoes it."""

import json
import os
from pathlib import Path

from eagle_tui.system.files import read_object, write_whole
from eagle_tui.system.install import LIBRARIES_VARIABLE, VERSION
from eagle_tui.system.paths import home

_CHOICE_VERSION = 1


def builds_folder() -> Path:
    """Libraries of another version would be misread without any error."""
    return home() / "builds" / VERSION


def libraries_in(wheel_folder: Path) -> Path:
    return wheel_folder.absolute() / "llama_cpp" / "lib"


def is_settled() -> bool:
    """Whether a build has been tried, or turned down."""
    return bool(read_object(builds_folder() / "choice.json"))


def chosen_build() -> str | None:
    """None stands for the one that was installed with Eagle."""
    name = read_object(builds_folder() / "choice.json").get("build")
    kept = (folder.name for folder in builds_folder().glob("*/"))
    return next((each for each in kept if each == name), None)


def choose_build(name: str | None) -> None:
    choice = json.dumps({"version": _CHOICE_VERSION, "build": name})
    write_whole(builds_folder() / "choice.json", choice)


def chosen_libraries() -> Path | None:
    """Unless the user has named others."""
    name = None if LIBRARIES_VARIABLE in os.environ else chosen_build()
    return libraries_in(builds_folder() / name) if name else None


def environment_for(libraries: Path | None) -> dict[str, str]:
    # Each token goes through all the weights, which is quicker in huge pages. Many Linux systems
    # give those only on request. Of two settings, glibc takes the later, which is the user's.
    tunables = ":".join(filter(None, ("glibc.malloc.hugetlb=1", os.environ.get("GLIBC_TUNABLES"))))
    chosen = {LIBRARIES_VARIABLE: str(libraries)} if libraries else {}
    return {"GLIBC_TUNABLES": tunables} | chosen
