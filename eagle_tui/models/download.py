"""Resumable, verified downloads from Hugging Face.

`hf_hub_download` throws its partial file away when it is interrupted, so the transfer is done here.
"""

import glob
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import getproxies

import httpx2
import socksio
from huggingface_hub import errors as hub_errors
from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_url, list_repo_files
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from eagle_tui.errors import EagleError
from eagle_tui.models.pull import DownloadProgress
from eagle_tui.text import format_size

_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 20
_SHA256_LENGTH = 64
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


class NotOfferedError(EagleError):
    """The hub was reached, and does not give the file."""


@dataclass(frozen=True)
class RemoteFile:
    """`checksum` is SHA-256 for a large file, and git's blob hash for a small one."""

    url: str
    size: int
    checksum: str
    target: Path

    @property
    def partial(self) -> Path:
        # Named by content, so that a file which changed upstream is never joined to its old start.
        return self.target.with_name(f"{self.target.name}.{self.checksum[:16]}.part")

    @property
    def bytes_on_disk(self) -> int:
        if self.target.exists():
            return self.size
        return min(self.partial.stat().st_size, self.size) if self.partial.exists() else 0


def list_files(repo: str) -> list[str]:
    with _explained(f"the file list of {repo}"):
        # Fails at once without a network, where the listing would retry for half a minute.
        get_session().head(hf_hub_url(repo, "README.md"), timeout=_TIMEOUT_SECONDS)
        return list_repo_files(repo)


def describe(
    repo: str,
    filename: str,
    folder: Path,
    revision: str | None = None,
    sha256: str | None = None,
    repo_type: str = "model",
) -> RemoteFile:
    """Ask the hub for a file's size and checksum."""
    name = f"{repo}/{filename}"
    target = folder / filename
    if not target.resolve().is_relative_to(folder.resolve()):
        raise EagleError(f"{name} would be stored outside {folder}. Choose another model.")
    with _explained(name):
        url = hf_hub_url(repo, filename, revision=revision, repo_type=repo_type)
        metadata = get_hf_file_metadata(url, timeout=_TIMEOUT_SECONDS)
    if metadata.size is None or not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", metadata.etag or ""):
        raise EagleError(
            f"The server gave no checksum for {name}, so it cannot be verified. "
            "Check for a proxy or a Wi-Fi sign-in page."
        )
    if sha256 not in (None, metadata.etag):
        raise EagleError(
            f"{name} has changed since Eagle listed it. Update Eagle, or download the file "
            "yourself and pass its path."
        )
    return RemoteFile(url, metadata.size, str(metadata.etag), target)


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise EagleError(
            f"There is not enough disk space in {folder}: {format_size(needed)} is needed and "
            f"{format_size(free)} is free. Free some, or set EAGLE_HOME to another disk."
        )


def download(files: list[RemoteFile], emit: Callable[[DownloadProgress], None]) -> None:
    """Fetch what is missing. A file gets its real name only once its checksum is right."""
    total = sum(file.size for file in files)
    before = 0
    for file in files:
        if not file.target.exists():
            for stage, done in _fetch(file):
                emit(DownloadProgress(stage, before + done, total))
        before += file.size


def _fetch(file: RemoteFile) -> Iterator[tuple[str, int]]:
    file.target.parent.mkdir(parents=True, exist_ok=True)
    file.partial.touch()
    while (start := file.bytes_on_disk) < file.size:
        with _explained(file.target.name):
            try:
                yield from _transfer(file, start)
            except httpx2.TransportError:
                # A connection that dropped after some progress is simply taken up again.
                if file.bytes_on_disk <= start:
                    raise
        if file.bytes_on_disk <= start:
            break
    yield "Verifying", file.size
    if _checksum(file) != file.checksum:
        file.partial.unlink()
        raise EagleError(
            f"{file.target.name} arrived damaged: its checksum is wrong. It was deleted; try again."
        )
    file.partial.replace(file.target)
    for outdated in file.target.parent.glob(f"{glob.escape(file.target.name)}.*.part"):
        outdated.unlink()


def _transfer(file: RemoteFile, start: int) -> Iterator[tuple[str, int]]:
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    with get_session().stream(
        "GET", file.url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True
    ) as response:
        hf_raise_for_status(response)
        resumed = response.status_code == httpx2.codes.PARTIAL_CONTENT
        with file.partial.open("ab" if resumed else "wb") as output:
            for chunk in response.iter_bytes(_CHUNK_BYTES):
                output.write(chunk)
                output.flush()  # a stop kills this process
                if output.tell() > file.size:
                    return  # more than was promised: verification refuses it
                yield "Downloading", output.tell()


def _checksum(file: RemoteFile) -> str:
    if len(file.checksum) == _SHA256_LENGTH:
        digest = hashlib.sha256()
    else:
        digest = hashlib.sha1(b"blob %d\0" % file.size)
    with file.partial.open("rb") as data:
        return hashlib.file_digest(data, lambda: digest).hexdigest()


@contextmanager
def _explained(what: str) -> Iterator[None]:
    check_proxies()
    try:
        get_session()
    except OSError as error:  # a proxy that inspects HTTPS comes with such a file
        raise EagleError(
            f"Cannot read the certificates in SSL_CERT_FILE or SSL_CERT_DIR: {error.strerror}. "
            "Correct the variable, or unset it."
        ) from error
    try:
        yield
    except hub_errors.GatedRepoError as error:
        raise NotOfferedError(
            f"Hugging Face restricts {what}. Accept its terms there, and set HF_TOKEN."
        ) from error
    except hub_errors.HfHubHTTPError as error:
        status = error.response.status_code
        refusal = f"Hugging Face did not give {what} (HTTP {status})."
        if status in (401, 403, 404):
            raise NotOfferedError(
                f"{refusal} Check the name; a private repository needs HF_TOKEN."
            ) from error
        raise EagleError(f"{refusal} Try again later.") from error
    except (hub_errors.OfflineModeIsEnabled, hub_errors.HFValidationError) as error:
        raise EagleError(f"Cannot download {what}. {error}") from error
    except (httpx2.HTTPError, socksio.SOCKSError, json.JSONDecodeError) as error:
        proxies = "".join(f", and the proxy in {origin}," for origin in _proxies())
        raise EagleError(
            f"Cannot reach Hugging Face for {what} ({error}). Check the network{proxies} and try "
            "again; the download resumes where it stopped."
        ) from error


def _proxies() -> dict[str, str]:
    """The addresses that httpx would use, by where each is set."""
    settings = getproxies()
    if "*" in map(str.strip, settings.get("no", "").split(",")):
        return {}
    proxies = {}
    for kind in ("http", "https", "all"):
        if address := settings.get(kind):
            names = (
                n for n, v in os.environ.items() if (n.lower(), v) == (f"{kind}_proxy", address)
            )
            origin = " and ".join(sorted(names)) or f"the system's {kind} proxy setting"
            proxies[origin] = address if "://" in address else f"http://{address}"
    return proxies


def check_proxies() -> None:
    """httpx refuses a bad address even if it would not use it. None is shown, for its password."""
    for origin, address in _proxies().items():
        try:
            url = httpx2.URL(address)
            url.host.encode("idna")  # as the socket will
            usable = url.scheme in _PROXY_SCHEMES and 0 <= (url.port or 0) < 2**16
        except (httpx2.InvalidURL, UnicodeError):
            usable = False
        if not usable:
            raise EagleError(
                f"Eagle cannot use the proxy in {origin}. Write it as http://HOST:PORT, "
                "https://HOST:PORT or, for SOCKS, socks5://HOST:PORT; or unset it."
            )
