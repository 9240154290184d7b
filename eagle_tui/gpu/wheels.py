"""Fetching a prebuilt llama-cpp-python from its makers, and taking its libraries out."""

import hashlib
import os
import re
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

import httpx2
import socksio
from bs4 import BeautifulSoup
from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.models.download import check_proxies, require_space
from eagle_tui.models.pull import DownloadProgress
from eagle_tui.system.install import REQUIREMENT, VERSION, WHEEL_INDEXES
from eagle_tui.system.jobs import Job

_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 20
_MOST_BYTES = 6 << 30  # unpacked, a CUDA build has about 2 GB
# The second folder is where auditwheel puts the libraries that those in the first need.
_LIBRARY = re.compile(r"(llama_cpp/lib|llama_cpp_python\.libs)/\w[\w.+-]*")


class _Link(NamedTuple):
    url: str
    sha256: str


def fetch_build(build: str, folder: Path, job: Job) -> None:
    """Into `folder`. Nothing is unpacked before the checksum is found right."""
    index = f"{os.environ.get('EAGLE_WHEELS', WHEEL_INDEXES).rstrip('/')}/{build}/llama-cpp-python/"
    check_proxies()
    with tempfile.TemporaryFile(dir=folder) as wheel:
        try:
            with httpx2.Client(timeout=_TIMEOUT_SECONDS, follow_redirects=True) as client:
                link = _link_in(client.get(index).raise_for_status(), build)
                checksum = _download(client, link.url, wheel, job)
        except (httpx2.HTTPError, httpx2.InvalidURL, socksio.SOCKSError) as error:
            raise EagleError(
                f"Cannot get the {build} build from {index} ({str(error).splitlines()[0]}). Check "
                "the network, and try again."
            ) from error
        if checksum != link.sha256:
            raise EagleError(
                f"The {build} build arrived damaged: its checksum is wrong. Try again."
            )
        _unpack(wheel, folder, build)


def _link_in(page: httpx2.Response, build: str) -> _Link:
    usable = set(sys_tags())
    for anchor in BeautifulSoup(page.text, "html.parser").select("a[href]"):
        url, fragment = urldefrag(urljoin(str(page.url), str(anchor["href"])))
        with suppress(InvalidWheelFilename):
            name, version, _, tags = parse_wheel_filename(unquote(url).rpartition("/")[2])
            if (name, version.public) == ("llama-cpp-python", VERSION) and tags & usable:
                if match := re.fullmatch(r"sha256=([0-9a-f]{64})", fragment.lower()):
                    return _Link(url, match[1])
                raise EagleError(
                    f"{page.url} gives no checksum for the {build} build, so it cannot be "
                    "verified. docs/hardware.md says how to compile one."
                )
    raise EagleError(
        f"{page.url} has no {build} build of {REQUIREMENT} for this system. Name another with "
        "`eagle gpu --build`, or compile one as docs/hardware.md says."
    )


def _download(client: httpx2.Client, url: str, wheel: IO[bytes], job: Job) -> str:
    checksum = hashlib.sha256()
    with client.stream("GET", url) as response:
        total = int(response.raise_for_status().headers.get("Content-Length", 0))
        for chunk in response.iter_bytes(_CHUNK_BYTES):
            if job.cancelled():
                raise CancelledError
            if wheel.tell() > _MOST_BYTES:
                raise EagleError(f"{url} is larger than any build of llama.cpp. Check the address.")
            checksum.update(chunk)
            wheel.write(chunk)
            job.emit(DownloadProgress("Downloading", wheel.tell(), max(total, wheel.tell())))
    return checksum.hexdigest()


def _unpack(wheel: IO[bytes], folder: Path, build: str) -> None:
    try:
        with zipfile.ZipFile(wheel) as archive:
            libraries = [each for each in archive.infolist() if _LIBRARY.fullmatch(each.filename)]
            size = sum(each.file_size for each in libraries)
            if not 0 < size <= _MOST_BYTES:
                raise zipfile.BadZipFile("it holds no libraries of a likely size")
            require_space(folder, size)
            archive.extractall(folder, libraries)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise EagleError(
            f"The {build} build is no wheel of llama.cpp: {error}. Try another."
        ) from error
