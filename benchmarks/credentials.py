"""How often the library takes a document for a secret, and a secret for a document.

uv run python benchmarks/credentials.py alarms [--tuning] FOLDER...
uv run python benchmarks/credentials.py misses [--tuning]      (needs ssh-keygen and openssl)
"""

import gzip
import os
import re
import string
import subprocess
import tempfile
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random

import click

from eagle_tui.library.credentials import secret_by_name, secret_in
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.reading import DocumentReader
from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job

LARGEST = 1_000_000
ALPHABETS = {
    "digits": string.digits,
    "hex": string.digits + "abcdef",
    "upper": string.ascii_uppercase + "234567",
    "letters": string.ascii_letters,
    "alnum": string.ascii_letters + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
    "word": string.ascii_letters + string.digits + "!#$%&*-_@",
}
KEY_MAKERS = {
    "ssh/id_ed25519": "ssh-keygen -q -t ed25519 -N invented -f",
    "ssh/work": "ssh-keygen -q -t ecdsa -N invented -f",
    "ssh/id_rsa": "ssh-keygen -q -t rsa -b 2048 -m PEM -N invented -f",
    "openssl/privkey.pem": "openssl genpkey -algorithm ed25519 -out",
    "openssl/server.key": "openssl ecparam -genkey -name prime256v1 -out",
    "openssl/ca.key": "openssl genrsa -aes128 -passout pass:invented -out",
}

tuning_option = click.option("--tuning", is_flag=True, help="Take the half that may be tuned on.")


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
            data = path.read_bytes()
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
            if len(data) <= LARGEST and b"\0" not in data and zlib.crc32(data) not in seen:
                seen.add(zlib.crc32(data))
                yield path, name, data


@main.command()
@click.argument("folders", metavar="FOLDER...", type=Path, nargs=-1, required=True)
@tuning_option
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


@main.command()
@tuning_option
def misses(tuning: bool) -> None:
    """The secrets that are indexed: under their usual names, and renamed."""
    random = Random(0)
    formats = tomllib.loads((Path(__file__).parent / "data/invented_secrets.toml").read_text())
    names = [name for name in formats | KEY_MAKERS if zlib.crc32(name.encode()) % 2 == tuning]

    def invented(gap: re.Match[str]) -> str:
        return "".join(random.choices(ALPHABETS[gap[1]], k=int(gap[2])))

    for is_renamed in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["EAGLE_HOME"], paths = f"{folder}/home", {}
            Path(folder, "note.txt").write_text("A document.")
            for number, name in enumerate(names):
                path = Path(folder).resolve() / name
                paths[name] = path = path.with_stem(f"copy {number}") if is_renamed else path
                path.parent.mkdir(exist_ok=True)
                if name in formats:
                    path.write_text(re.sub(r"<<(\w+) (\d+)>>", invented, formats[name]))
                else:
                    subprocess.run([*KEY_MAKERS[name].split(), path], check=True)
            Library().add([Path(folder)], Job())
            skipped = Library().places()[0].skipped
        missed = [
            name for name, path in paths.items() if "secrets" not in skipped.get(str(path), "")
        ]
        print(
            f"{'Renamed' if is_renamed else 'Usual names'}: {len(missed)} of {len(names)}", missed
        )


if __name__ == "__main__":
    main()
