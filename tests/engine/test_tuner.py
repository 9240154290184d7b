"""Choosing how to run a model, and keeping the choice."""

import itertools

import pytest

from eagle_tui.engine.worker import tuner
from eagle_tui.system.paths import home
from gguf_bridge import host, tuning
from gguf_bridge.options import Tuning
from gguf_bridge.paired import PairedContext
from tests.support.asking import ask
from tests.support.tiny_models import write_tiny_model

USUAL, RIVAL = Tuning(2, 2), Tuning(1, 2)


@pytest.fixture(autouse=True)
def quiet_machine(monkeypatch):
    monkeypatch.setattr(host, "others_cpu_seconds", lambda: 0)
    monkeypatch.setattr(tuner, "_SMALLEST_BYTES", 0)


@pytest.mark.parametrize(
    ("seconds", "winner"),
    [([0.8, 0.85, 0.5], RIVAL), ([0.95, 0.95, 0.95], USUAL), ([0.1, 0.1, 1], USUAL)],
)
def test_a_rival_must_win_every_round_clearly(seconds, winner):
    times = {USUAL: itertools.repeat(1), RIVAL: iter(seconds)}
    assert tuning.faster(USUAL, RIVAL, lambda each: next(times[each])) == winner


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "lfm2"])
def test_the_next_load_goes_by_it_and_answers_alike(
    open_runtime, tmp_path, monkeypatch, architecture
):
    monkeypatch.setattr(tuning, "_MOST_OF_THE_TIME", 1e9)  # every rival wins
    path, question = write_tiny_model(tmp_path / "m.gguf", architecture), "Hello there. " * 20
    first = open_runtime(path)
    first.tuner.measure(first.context, lambda: False)
    second = open_runtime(path)
    assert first.tuner.patience is second.tuner.patience is None
    assert (first.context.batch_size, second.context.batch_size) == (256, 128)
    assert isinstance(second.context, PairedContext) == (architecture == "llama")
    answers = [ask(each, question, temperature=0, max_tokens=8).best for each in (first, second)]
    assert answers[0].answer == answers[1].answer
    assert open_runtime(path, threads=3).context.tuning.writing_threads == 3

    (stored,) = (home() / "tunings").iterdir()
    stored.write_text(stored.read_text().replace("128", "0"))
    assert open_runtime(path).context.batch_size == 256


@pytest.mark.parametrize("hindrance", ["a call", "other programs"])
def test_nothing_is_kept_of_a_disturbed_one(open_runtime, tiny_model, monkeypatch, hindrance):
    if hindrance == "other programs":
        monkeypatch.setattr(host, "others_cpu_seconds", itertools.count(0, 100).__next__)
    runtime = open_runtime(tiny_model)
    runtime.tuner.measure(runtime.context, lambda: hindrance == "a call")
    assert runtime.tuner.patience == 60
    assert open_runtime(tiny_model).tuner.stored is None
