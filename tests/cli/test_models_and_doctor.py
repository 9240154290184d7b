import json
import tomllib
from pathlib import Path

import pytest

from eagle_tui.system.install import REQUIREMENT
from tests.support.shell import eagle

NAME = "owner/repo/tiny.gguf"


def test_the_life_of_a_download(hub, tiny_model):
    hub.files[NAME] = tiny_model.read_bytes()
    assert eagle("models", "path", NAME).returncode == 1
    assert "not ready" in eagle("doctor").stdout

    pulled = eagle("models", "pull", NAME)
    assert Path(pulled.stdout.strip()).read_bytes() == hub.files[NAME]
    hub.requests.clear()
    assert eagle("models", "path", NAME).stdout == pulled.stdout
    listed = json.loads(eagle("models", "list", "--json").stdout)
    assert [(m["name"], m["size"]) for m in listed if m["path"]] == [(NAME, len(hub.files[NAME]))]
    result = json.loads(eagle("ask", "--json", "--max-tokens", 2, "Hi").stdout)
    assert result["model"]["name"] == NAME
    report = eagle("doctor")
    assert report.returncode == 0
    assert "passed: within" in report.stdout
    on_cpu = "Runs on           CPU" in report.stdout
    assert ("none that this build can use" in report.stdout) == on_cpu
    assert report.stderr == ""  # none of llama.cpp's own logging
    assert "ready: this model needs no network" in report.stdout
    assert hub.requests == []

    assert eagle("models", "remove", NAME).returncode == 0
    assert "on disk" not in eagle("models", "list").stdout


def test_a_refused_conversion_names_the_models_that_can_be_converted(hub):
    done = eagle("models", "pull", NAME, "--convert")
    assert (done.returncode, "granite3.3-2b" in done.stderr, hub.requests) == (2, True, [])


def test_doctor_names_a_model_that_does_not_load(tiny_model):
    tiny_model.write_bytes(tiny_model.read_bytes()[:-9])
    report = eagle("doctor", "-m", tiny_model)
    assert report.returncode == 1
    assert f"{tiny_model} is truncated" in report.stdout


def test_doctor_loads_what_the_chat_would(home, tiny_model):
    home.mkdir()
    (home / "settings.toml").write_text(f"model = '{tiny_model}'\nwindow = 768\nthreads = 1")
    report = eagle("doctor")
    assert report.returncode == 0
    assert "(1 thread); a window of 768 tokens" in report.stdout
    assert "gone.gguf" in eagle("doctor", "-m", "gone.gguf").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("window = 1", "line 1"),
        ("theme = 'nrod'", "perhaps nord"),
        ("keys.send = 'f3'", "already the key"),
        ("score_prompt = 'gone.toml'", "gone.toml"),
        ("layers = 99", "--layers"),
        pytest.param(f"system = '{'word ' * 2000}'", "too long", id="system"),
    ],
)
def test_doctor_reports_settings_that_would_stop_the_chat(home, tiny_model, line, cause):
    home.mkdir()
    (home / "settings.toml").write_text(line)
    report = eagle("doctor", "-m", tiny_model)
    assert (report.returncode, report.stderr) == (1, "")
    assert cause in report.stdout.partition("Problem")[2]


@pytest.mark.parametrize(
    "breakage",
    ["raise ImportError('gone')", "raise RuntimeError('no libcuda')", "import os; os.abort()"],
)
def test_a_broken_llama_cpp_gets_the_repair(tmp_path, monkeypatch, tiny_model, breakage):
    (tmp_path / "llama_cpp.py").write_text(breakage)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    report = eagle("doctor")
    assert report.returncode == 1
    assert "Memory" in report.stdout
    assert REQUIREMENT in report.stdout
    assert eagle("models", "list").returncode == 0
    asked = eagle("ask", "-m", tiny_model, "Hi")
    assert asked.returncode == 1
    assert REQUIREMENT in asked.stderr or "eagle doctor" in asked.stderr


def test_the_repair_installs_the_pinned_version():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert REQUIREMENT in project["project"]["dependencies"]


def test_the_log_has_llama_cpps_warnings_and_no_text_and_doctor_names_it(tiny_model, home):
    assert eagle("ask", "-m", tiny_model, "--max-tokens", 5, "Xyzzy").returncode == 0
    logged = (home / "eagle.log").read_text()
    assert "WARNING gguf_bridge" in logged
    assert "Xyzzy" not in logged
    assert str(home / "eagle.log") in eagle("doctor").stdout
