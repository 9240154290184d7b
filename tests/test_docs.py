"""The docs against the program."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.serving import serving

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "benchmarks" / "README.md", *DOCS.glob("*.md")]


def run_examples(page, folder, edit=lambda code: code):
    """As one plain script, with no main guard."""
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    (folder / "example.py").write_text(edit("\n".join(blocks)), "utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_python_examples_run(smollm, home, tmp_path):
    (home / "models").mkdir(parents=True)
    shutil.copy(smollm(), home / "models")
    printed = run_examples("python.md", tmp_path)
    assert "Paris" in printed
    assert "foreign_answer" in printed


def test_the_server_example_runs(smollm, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving(smollm()) as server:

        def at_our_port(code):
            assert code.count("http://") == code.count("http://127.0.0.1:8080/v1") == 1
            return code.replace("http://127.0.0.1:8080/v1", server.url)

        printed = run_examples("server.md", tmp_path, at_our_port)
    assert "Paris" in printed
    assert "uncalibrated" in printed


def test_the_reference_is_what_the_program_says():
    expected = runpy.run_path(str(DOCS / "make_reference.py"))["reference"]()
    advice = "Run: uv run python docs/make_reference.py"
    assert (DOCS / "reference.md").read_text("utf-8") == expected, advice


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
