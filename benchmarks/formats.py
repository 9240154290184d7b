"""How many documents lose or alter text, against a second reader; and how reading grows.

uv run python benchmarks/formats.py compare FOLDER    # needs pdftotext, soffice, pandoc and mblaze
uv run python benchmarks/formats.py quotes FOLDER     # of .eml files, or bodies in .txt files
uv run python benchmarks/formats.py growth
"""

import re
import subprocess
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import click
import psutil

from eagle_tui.library.formats import mail
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import QUOTED, passages_of
from eagle_tui.library.reading import DocumentReader
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

_OFFICE = 'soffice --headless -env:UserInstallation="file://$2" --convert-to'
_PANDOC = "pandoc -t plain --wrap=none"
_MSHOW = f"echo 'text/html: {_PANDOC} -f html' > f; MAILFILTER=f mshow -h from:to:subject"
_OWN_WORDS = "sed -E '/^--- /d; /^no filter/d; s/^(From|To|Subject)://'"  # of mshow
# Each prints the text of "$1". Documents and slides are laid out as they would be printed.
_SECOND_READERS = {
    ".pdf": 'pdftotext "$1" -',
    ".docx .odt .rtf .pptx .odp": f'{_OFFICE} pdf "$1" >&2 && pdftotext *.pdf -',
    ".xlsx .ods": f"{_OFFICE} 'csv:Text - txt - csv (StarCalc):9,,76,,,,,,true,,,-1' \"$1\" >&2"
    " && cat *.csv",
    ".html .epub .csv": f'{_PANDOC} "$1"',
    ".md": f'{_PANDOC} -f gfm "$1"',
    ".eml": f'{_MSHOW} -A text/html:text/plain "$1" | {_OWN_WORDS}',
    ".mbox": f'mmkdir m; mdeliver -M m < "$1"; {_MSHOW} m/*/* | {_OWN_WORDS}',
}
_SCRIPTS = {suffix: script for key, script in _SECOND_READERS.items() for suffix in key.split()}
_WORD = re.compile(r"[\u3040-\u9fff]|\d+|[^\W\d_\u3040-\u9fff]+")
_RAISED = re.compile("[⁰¹²³⁴-⁹₀-₉]+")
_MAIL = "From a Mon Jan  4 10:00:00 2027\nSubject: Bill {n}\n\nIt is {n}.\n> Was it {n}?\n\n"
_SHAPES: dict[str, Callable[[int], str]] = {
    "one heading.md": lambda size: "# " + "word " * 5 * size + "\n" + "Some text. " * size,
    "headings.md": lambda size: _repeated("# Part {n}\n\nIt is {n}.\n\n", size),
    "headings.html": lambda size: _repeated("<h2>Part {n}</h2><p>It is {n}.</p>", size),
    "list.html": lambda size: "<ol>" + _repeated("<li>Item {n}<p hidden>no</p></li>", size),
    "table.html": lambda size: "<table>" + _repeated("<tr><td>Item {n}<td>{n}", size),
    "table.csv": lambda size: _repeated("Item {n},{n},in stock\n", size),
    "paragraphs.rtf": lambda size: r"{\rtf1 " + _repeated(r"It is {n}.\par ", size) + "}",
    "mails.mbox": lambda size: _repeated(_MAIL, size // 10),
}


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def compare(folder: Path) -> None:
    """A word or number is lost or altered if the second reader has it, and no passage has."""
    counts = defaultdict[str, Counter[str]](Counter)
    with DocumentReader(Job()) as reader, tempfile.TemporaryDirectory() as profile:
        for path in sorted(path for path in folder.iterdir() if path.suffix in _SCRIPTS):
            wanted = _words(_second_reading(path, profile))
            try:
                document = reader.read(path)
                text = "\n".join(passage.text for passage in passages_of(document.sections))
                said = document.left_out
            except UnreadableError as error:
                text, said = "", str(error)
            lost = wanted - _words(text)
            counts[path.suffix].update(
                files=bool(wanted),
                no_second_reading=not wanted,
                lose_any=bool(lost),
                lose_over_1_percent=len(lost) > len(wanted) / 100,
                of_those_unsaid=len(lost) > len(wanted) / 100 and not said,
            )
            if lost:
                click.echo(f"{path.name}: {len(lost)} of {len(wanted)} {sorted(lost)[:9]} {said}")
    for suffix, count in sorted(counts.items()):
        click.echo(f"{suffix}: {', '.join(f'{int(n)} {what}' for what, n in count.items())}")


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def quotes(folder: Path) -> None:
    """The ends of each mail's new and quoted parts. A reader then tells which are errors."""
    for path in sorted(folder.iterdir()):
        header = b"Content-Type: text/plain; charset=utf-8\n\n" * (path.suffix == ".txt")
        click.echo(path.name)
        for section in mail.read(header + path.read_bytes(), ".eml").sections:
            text = printable(" ".join(section.text.split()))
            ends = text if len(text) < 300 else f"{text[:150]} … {text[-150:]}"
            click.echo(f"  {'quoted' if section.heading.endswith(QUOTED) else 'new'}: {ends}")


@main.command()
def growth() -> None:
    """Processor seconds, and characters of passages, at one size and at ten times that."""
    with DocumentReader(Job()) as reader, tempfile.TemporaryDirectory() as folder:
        for name, make in _SHAPES.items():
            figures = []
            for size in (10, 2_000, 20_000):  # the first loads the parser
                (path := Path(folder, name)).write_text(make(size), "utf-8")
                start = _processor_seconds()
                stored = sum(len("".join(each)) for each in passages_of(reader.read(path).sections))
                figures.append(f"{_processor_seconds() - start:.2f} s, {stored:,} characters")
            click.echo(f"{name}: {'; '.join(figures[1:])}")


def _processor_seconds() -> float:
    processes = (psutil.Process(), *psutil.Process().children())
    return sum(each.cpu_times().user + each.cpu_times().system for each in processes)


def _second_reading(path: Path, profile: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        command = ["sh", "-c", _SCRIPTS[path.suffix], "sh", str(path.resolve()), profile]
        done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    return done.stdout.decode(errors="replace")


def _words(text: str) -> set[str]:
    text = _RAISED.sub(r" \g<0>", text.replace("\N{SOFT HYPHEN}", ""))
    return set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def _repeated(pattern: str, count: int) -> str:
    return "".join(pattern.format(n=n) for n in range(count))


if __name__ == "__main__":
    main()
