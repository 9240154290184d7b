"""Getting a model onto the disk. The work runs in a child, so a stop is immediate."""

from dataclasses import dataclass
from pathlib import Path

from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.models.helper_files import missing_helpers
from eagle_tui.models.reference import HELPERS_NAME, Reference
from eagle_tui.models.store import ModelFile, on_disk
from eagle_tui.system.child import Child
from eagle_tui.system.jobs import Job
from eagle_tui.text import format_size


@dataclass(frozen=True)
class DownloadProgress:
    stage: str
    done: int
    total: int
    in_bytes: bool = True

    @property
    def amount(self) -> str:
        if self.in_bytes:
            return f"{format_size(self.done)} of {format_size(self.total)}"
        return f"{self.done} of {self.total} tensors"


def ensure_model(reference: Reference, job: Job, *, offline: bool) -> ModelFile:
    """The model on disk. Only if it is not there is the network used."""
    if model := on_disk(reference):
        return model
    if offline:
        raise EagleError(
            f"{reference.name} is not on disk, and --offline forbids a download. "
            f"When you are online, run: eagle models pull {reference.name}"
        )
    return ModelFile(reference, _fetch(reference, job))


def ensure_helpers(job: Job) -> None:
    """Download those that are not on disk."""
    if missing_helpers():
        _fetch(HELPERS_NAME, job)


def _fetch(wanted: Reference | str, job: Job) -> Path:
    child = Child("eagle_tui.models.worker", "The download")
    try:
        fetched: Path = child.wait(child.begin(wanted), job)
    except ChildDiedError as error:
        raise EagleError(f"{error} Try again; it resumes where it stopped.") from error
    finally:
        child.close()
    return fetched
