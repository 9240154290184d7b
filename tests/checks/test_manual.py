import os
import sys

import pytest

from eagle_tui.checks import manual_pages
from eagle_tui.checks.manual import Manual
from eagle_tui.checks.manual_commands import offers
from eagle_tui.checks.manual_pages import page_of
from eagle_tui.messages import Source, from_user
from tests.support.manuals import manuals  # noqa: F401

pytestmark = pytest.mark.usefixtures("manuals")
SIGNS = {"confirmed": "", "contradicted": "!", "not_found": "?"}


def found(answer, question="How?", sources=()):
    return list(Manual().examine(answer, [from_user(question)], sources))


def brief(answer, *more):
    def named(each):
        return each.source.location.split()[0].rstrip(",") if each.source else ""

    return " ".join(SIGNS[each.verdict] + named(each) for each in found(answer, *more))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Run `frob -aR`.", "-a -R"),
        ("Run `frob -azR`.", "-a !-z"),
        ("`frob -A`", "!-A"),
        ("`frob -an5 --lines=3 --colour=never`", "-a -n -n --colour[=WHEN]"),
        ("`frob --no-wrap --wrap --sideways`", "--[no-]wrap --[no-]wrap !--sideways"),
        ("`frob -e -z -r`", "-e -r"),
        ("`frob notes -r -- -z`", "-r"),
        ("`frob 'a -z' \"b | frob -z\" -r`", "-r"),
        ("```bash\n$ sudo X=1 frob \\\n  -a | blip -bz # frob -q\n```", "-a -b !-z"),
        ("```\nblip $(frob -a) frob -z && blip -o-x\n```", "-a -o"),
        ("frob -r notes.txt", "-r"),
        ("`seek . -name x -exec frob -z {} ;`", "-name -exec"),
        ("`seek . -newermt today -biggest`", "!-biggest"),
        ("`stow9 -C here pack -am x -z`", "-C -a -m !-z"),
        ("`nosuchtool9 -z`", "?"),
    ],
)
def test_each_flag_is_looked_up(answer, expected):
    assert brief(answer) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "`frob --no-quiet --rev --help -5 -Y -HUP`",
        "`blip -K`",
        "`frob2 -z`",
        "`stow9 unpack -z`",
        "`cd -z`",
        "```python\nfrob -z\n```",
        "```\nfrob <<END\nfrob -z\nEND\n```",
        "```\ntotal = frob -z\n```",
        "There is no `frob -z`.",
        "On FreeBSD, use `frob -z`.",
        "use the -z flag",
        "It is a well-known fact, at -5 degrees.",
    ],
)
def test_it_is_silent_where_it_cannot_be_sure(answer):
    assert not found(answer)


def test_a_bare_flag_is_looked_up_in_the_page_that_the_model_read():
    read = [Source("man frob", "", "", is_manual=True)]
    assert brief("Use `-r`, or -z.", "Which?", read) == "-r !-z"
    assert brief("Use `-r`, or -z.") == ""
    assert brief("Use `blip` with -z.", "Which?", read) == ""


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("`frob -ra`", "man frob: “-r, --reverse: turn the order around” · also listed: -a"),
        ("`frob -r --up`", "✗ No --up in man frob."),
        ("`nosuchtool9 -z`", "No manual here for nosuchtool9, so its flags were not checked."),
    ],
)
def test_the_line_under_the_answer(answer, line):
    assert Manual().line(answer, found(answer)) == line


@pytest.mark.parametrize(
    ("answer", "is_offered"),
    [
        ("Use `frob -r`.", True),
        ("```\nfrob -arn5\n```", True),
        ("Use `frob -R`.", False),
        ("Use --recursive.", False),
        ("Use -a. Or else try -r.", False),
        ("Try -a, -b, -c, -d or -r.", False),
    ],
)
def test_what_an_answer_offers(answer, is_offered):
    assert offers(answer, "-r") == is_offered


def test_an_accepted_value_must_be_offered_too():
    assert offers("`frob --colour=never`", "--colour=never")
    assert not offers("`frob --colour=always`", "--colour=never")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
class TestRunningMan:
    @pytest.fixture
    def program(self, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

        def install(name, script):
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

        return install

    def test_neither_the_tool_nor_the_users_pager_is_run(self, program, tmp_path, monkeypatch):
        program("frob", f"touch {tmp_path}/ran")
        for name, value in (("MANPAGER", "frob"), ("PAGER", "frob"), ("MANOPT", "-P frob")):
            monkeypatch.setenv(name, value)
        assert brief("`frob --help -a`") == "-a"
        assert not (tmp_path / "ran").exists()

    def test_only_a_plain_name_reaches_man(self, program, tmp_path):
        program("man", f'echo "$@" >> {tmp_path}/asked')
        for name in ("-w", "./frob", "man1/frob.1", "frob blip", "frob\n", "", "frob"):
            assert page_of(name) is None
        assert not found("Paris is well-known. It lies at -5 degrees.")
        assert (tmp_path / "asked").read_text() == "frob\n"

    def test_bold_by_overstriking_is_read(self, program):
        program("man", r"printf 'N\bNA\bAM\bME\bE\n     -\b-a\ba      Ring.\n'")
        assert brief("`frob -a`") == "-a"

    def test_a_man_that_hangs_is_given_up(self, program, monkeypatch):
        program("man", "exec sleep 60")
        monkeypatch.setattr(manual_pages, "_LONGEST_WAIT_S", 0.05)
        assert brief("`frob -a`") == "?"

    def test_without_man(self, tmp_path, monkeypatch):
        monkeypatch.setenv("PATH", str(tmp_path))
        assert brief("`frob -a`") == "?"
