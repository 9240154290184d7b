"""How often the library takes a document for a secret, and a secret for a document.

uv run python benchmarks/credentials.py alarms [--tuning] FOLDER...
uv run python benchmarks/credentials.py misses
"""

import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from eagle_tui.jobs import Job
from eagle_tui.library.credentials import secret_by_name, secret_in
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.reading import DocumentReader

LARGEST = 1_000_000


@click.group()
def main() -> None:
    pass


def texts_in(folders: tuple[Path, ...], tuning: bool) -> Iterator[tuple[Path, Path, bytes]]:
    """Files of one name are all in one half, so copies of a file cannot be in both."""
    seen = set()
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        name = Path(path.name.removesuffix(".gz"))
        if zlib.crc32(bytes(name)) % 2 != tuning or path.is_symlink() or not path.is_file():
            continue
        if path.stat().st_size <= LARGEST and path.suffix != ".pyc":
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            if len(data) <= LARGEST and b"\0" not in data and zlib.crc32(data) not in seen:
                seen.add(zlib.crc32(data))
                yield path, name, data


@main.command()
@click.argument("folders", metavar="FOLDER...", type=Path, nargs=-1, required=True)
@click.option("--tuning", is_flag=True, help="Take the half on which the patterns may be tuned.")
def alarms(folders: tuple[Path, ...], tuning: bool) -> None:
    """The text files that would be skipped. A reader then tells which of them hold a secret."""
    read = skipped = 0
    with tempfile.TemporaryDirectory() as folder, DocumentReader(Job()) as reader:
        for path, name, data in texts_in(folders, tuning):
            (copy := folder / name).write_bytes(data)
            with suppress(UnreadableError):
                text = "\n".join(section.text for section in reader.read(copy).sections)
                read += 1
                if reason := secret_by_name(name) or secret_in(name, text):
                    skipped += 1
                    print(f"{path}: {reason.split('.')[0]}")
            copy.unlink()
    print(f"{skipped} of {read:,} files")


if __name__ == "__main__":
    main()
