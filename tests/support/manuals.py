"""Man pages of invented tools, so that no test depends on what this machine has."""

import shutil
from string import ascii_lowercase

import pytest


def page(name, synopsis, entries, more=""):
    options = "".join(f".TP\n{tag}\n{text}\n" for tag, text in entries.items()).replace("-", r"\-")
    head = f".TH {name.upper()} 1\n.SH NAME\n{name} \\- an invented tool\n"
    return f"{head}.SH SYNOPSIS\n{name} {synopsis}\n.SH OPTIONS\n{options}.SH NOTES\n{more}\n"


FROB = {
    "-a, --all": "include the hidden crates",
    "-r, --reverse": "turn the order around",
    "-R, --recursive": "descend into each directory",
    "-n, --lines=NUM": "print only the first NUM lines",
    "-e PATTERN": "match PATTERN",
    "--colour[=WHEN]": "paint the output",
    "--[no-]wrap": "fold long lines",
    "--quiet": "say nothing",
}
SEEK = {f"-{a}{b}size n": "a test" for a in ascii_lowercase for b in "xy"} | {
    "-name pattern": "match the name",
    "-newer file": "compare the age",
    "-exec command ;": "run it",
}
STOW = {"-v": "talk more", "-C dir": "go to that folder first", "-q": "talk less"}
BSD = r""".Dd May 1, 2020
.Dt BLIP 1
.Os
.Sh NAME
.Nm blip
.Nd an invented tool
.Sh SYNOPSIS
.Nm
.Op Fl abK
.Op Fl o Ar file
.Sh DESCRIPTION
.Bl -tag -width Ds
.It Fl a
Ring twice.
.It Fl b
Ring once.
.It Fl o Ar file
Write to a file.
.El
"""
PAGES = {
    "frob": page("frob", "[OPTION]... [FILE]...", FROB, r"The old \-Y is still taken."),
    "seek": page("seek", "[path] [expression]", SEEK),
    "stow9": page("stow9", "[-v] <command> [<args>]", STOW),
    "stow9-pack": page("stow9-pack", "[options]", {"-m text": "label", "-a": "all", "-s": "seal"}),
    "frob2": page("frob2", "[FILE]", FROB, "It takes the same options as frob(1)."),
    "sort": page("sort", "[OPTION]... [FILE]...", FROB),
    "blip": BSD,
}


@pytest.fixture
def manuals(tmp_path_factory, monkeypatch):
    if not shutil.which("man"):
        pytest.skip("this machine has no man")
    folder = tmp_path_factory.getbasetemp() / "manuals"
    (folder / "man1").mkdir(parents=True, exist_ok=True)
    for name, text in PAGES.items():
        (folder / "man1" / f"{name}.1").write_text(text)
    monkeypatch.setenv("MANPATH", str(folder))
