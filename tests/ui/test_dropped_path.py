import re
import shlex
import shutil

import pytest

from eagle_tui.ui.dropped_path import dropped_path
from tests.support.piloting import running

NAMES = ["report (1).txt", "com~apple~Docs", "Sam's list", r"a\ b", '"q"', "5% $x & 天.txt", "end "]
SPELLINGS = {
    "plain": str,
    "escaped": lambda path: re.sub(r"([^\w/.])", r"\\\1", str(path)) + " ",
    "quoted": lambda path: "'" + str(path).replace("'", r"'\''") + "' ",
    "python": lambda path: shlex.quote(str(path)),
    "double": lambda path: '"' + re.sub(r'([\\"$`])', r"\\\1", str(path)) + '"',
    "powershell": lambda path: "& '" + str(path).replace("'", "''") + "'",
    "url": lambda path: path.as_uri(),
    "localhost": lambda path: path.as_uri().replace("file://", "file://localhost"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_terminals_spelling_finds_the_file(tmp_path, spelling):
    for name in [*NAMES, "a b", "q", "end"]:
        (tmp_path / name).touch()
    for name in NAMES:
        assert dropped_path(SPELLINGS[spelling](tmp_path / name)) == str(tmp_path / name)


@pytest.mark.parametrize("path", [r"C:\Users\me\(a).txt", r"\\server\my share\a.txt"])
@pytest.mark.parametrize("quoting", ["{}", '"{}"', "& '{}'"])
def test_a_windows_path_keeps_its_backslashes(path, quoting):
    assert dropped_path(quoting.format(path)) == path


@pytest.mark.parametrize("name", ["", "smollm2-135m:q8_0", "hf:a/b:Q4_K_M", "https://hf.co/a/b"])
def test_a_models_name_stays_as_it_is(name):
    assert dropped_path(name) == name


async def test_a_dropped_file_is_attached_and_a_dropped_model_is_used(tiny_model, tmp_path):
    (tmp_path / "report (1).txt").write_text("Text")
    model = shutil.copy(tiny_model, tmp_path / "Sam's (1).gguf")
    async with running(tiny_model) as chat:
        await chat.press("f5")
        await chat.send(SPELLINGS["escaped"](tmp_path / "report (1).txt"))
        await chat.sees("+ report (1).txt")
        await chat.press("ctrl+o", "tab")
        await chat.send(SPELLINGS["quoted"](model))
        await chat.sees("Sam's (1).gguf · ")
