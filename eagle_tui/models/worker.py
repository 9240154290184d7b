"""The child process that downloads, converts and quantizes a model."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from eagle_tui.errors import EagleError
from eagle_tui.models.download import NotOfferedError, describe, download, list_files, require_space
from eagle_tui.models.helper_files import helpers_folder, missing_helpers
from eagle_tui.models.pull import DownloadProgress
from eagle_tui.models.reference import Converted, HubFile, first_parts, models_folder
from eagle_tui.system.child import serve
from eagle_tui.system.install import explain_exit, require_llama_cpp
from eagle_tui.system.jobs import Job
from gguf_bridge.shards import shard_paths

_SMALL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


def _fetch(wanted: Converted | HubFile | str, job: Job) -> Path:
    if isinstance(wanted, str):
        with _storing("the helpers", lock=wanted):
            return _fetch_helpers(job)
    if isinstance(wanted, Converted):
        with _storing(wanted.name, lock=wanted.entry.repo):
            return _fetch_ready(wanted, job) or _build(wanted, job)
    with _storing(wanted.name, lock=wanted.repo):
        return _fetch_gguf(wanted, job)


@contextmanager
def _storing(name: str, lock: str) -> Iterator[None]:
    try:
        locks = models_folder() / "locks"
        locks.mkdir(parents=True, exist_ok=True)
        with FileLock(locks / lock.replace("/", "--"), blocking=False):
            yield
    except Timeout as error:
        raise EagleError(
            f"Another Eagle is downloading {name}. Try again when it has finished."
        ) from error
    except OSError as error:
        if cure := explain_exit(0, str(error)):
            raise EagleError(cure) from error
        raise EagleError(
            f"Cannot store {name} in {models_folder()}: {error.strerror or error}. "
            "Free some disk space, or set EAGLE_HOME to another folder."
        ) from error


def _fetch_helpers(job: Job) -> Path:
    require_llama_cpp()
    from gguf_bridge.encoder_convert import convert_encoder

    missing = missing_helpers()
    files = [
        describe(helper.repo, name, helper.unfinished, helper.revision, checksum)
        for helper in missing
        for name, checksum in helper.checksums.items()
    ]
    # A converted copy is half as large as its checkpoint.
    require_space(models_folder(), sum(file.size * 3 // 2 - file.bytes_on_disk for file in files))
    download(files, job.emit)
    done, total = 0, sum(helper.download_size for helper in missing)
    job.emit(DownloadProgress("Converting", done, total))
    for helper in missing:
        draft = helper.unfinished / "draft"
        draft.mkdir(exist_ok=True)
        convert_encoder(helper.unfinished, draft)
        draft.replace(helper.folder)
        shutil.rmtree(helper.unfinished)
        done += helper.download_size
        job.emit(DownloadProgress("Converting", done, total))
    return helpers_folder()


def _fetch_gguf(reference: HubFile, job: Job) -> Path:
    filename = reference.filename or _choose_file(reference)
    sha256 = reference.entry.sha256 if reference.entry else None
    files = [
        describe(reference.repo, str(part), reference.folder, sha256=sha256)
        for part in shard_paths(PurePosixPath(filename))
    ]
    require_space(models_folder(), sum(file.size - file.bytes_on_disk for file in files))
    download(files, job.emit)
    return files[0].target


def _choose_file(reference: HubFile) -> str:
    models = first_parts(list_files(reference.repo))
    if not models:
        raise EagleError(f"{reference.repo} holds no GGUF model. Look for one ending in -GGUF.")
    matches = reference.matches(models)
    if len(matches) != 1:
        raise reference.ambiguous(matches or models)
    return matches[0]


def _fetch_ready(reference: Converted, job: Job) -> Path | None:
    """The publisher's own GGUF, unless there is none, or the hub will not give it."""
    entry, folder = reference.entry, reference.unfinished
    ready = entry.checkpoint and entry.checkpoint.ready
    has_source = Converted(entry, "f16").find() or (folder / "f16").exists()
    if not ready or has_source or reference.anew or reference.quantization != entry.quantization:
        return None
    try:
        file = describe(*ready, folder)
    except NotOfferedError:
        return None
    require_space(models_folder(), file.size - file.bytes_on_disk)
    download([file], job.emit)
    file.target.replace(reference.target)
    shutil.rmtree(folder)
    return reference.target


def _build(reference: Converted, job: Job) -> Path:
    """Each step ends in a rename, so an interrupted build goes on from the last whole one."""
    require_llama_cpp()
    from gguf_bridge.convert import convert_checkpoint, quantize

    def progress(stage: str) -> Callable[[int, int], None]:
        return lambda done, total: job.emit(DownloadProgress(stage, done, total, in_bytes=False))

    folder = reference.unfinished
    folder.mkdir(parents=True, exist_ok=True)
    full = replace(reference, quantization="f16").find() or folder / "f16"
    if not full.exists():
        _download_checkpoint(reference, job)
        with _drafting(full, folder) as draft:
            convert_checkpoint(folder, draft, progress("Converting"))
        for shard in folder.glob("*.safetensors"):
            shard.unlink()
    if reference.quantization == "f16":
        full.replace(reference.target)
    else:
        with _drafting(reference.target, folder) as draft:
            quantize(full, draft, reference.quantization, progress("Quantizing"))
    shutil.rmtree(folder)
    return reference.target


@contextmanager
def _drafting(target: Path, folder: Path) -> Iterator[Path]:
    """A file that becomes `target` if the block succeeds, and is deleted if it fails."""
    draft = folder / "draft"
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _download_checkpoint(reference: Converted, job: Job) -> None:
    repo, checkpoint, folder = (
        reference.entry.repo,
        reference.entry.checkpoint,
        reference.unfinished,
    )
    assert checkpoint is not None
    wanted = dict.fromkeys((*_SMALL_FILES, *checkpoint.extra_files)) | checkpoint.shards
    files = [describe(repo, name, folder, checkpoint.revision, wanted[name]) for name in wanted]
    # The F16 copy is as large as the checkpoint, and both exist for a moment.
    require_space(folder, sum(2 * file.size - file.bytes_on_disk for file in files))
    download(files, job.emit)


if __name__ == "__main__":
    serve(_fetch)
