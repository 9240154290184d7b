import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, StrEnum

import numpy as np
import psutil
import pytest

from eagle_tui import api
from eagle_tui.api import EagleError, Model
from tests.support.tiny_models import write_tiny_model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with Model(write_tiny_model(tmp_path_factory.mktemp("api") / "m.gguf"), window=1024) as model:
        yield model


def test_the_public_names_are_these():
    assert api.__all__ == [
        "Answer",
        "Confidence",
        "EagleError",
        "EagleScore",
        "Evidence",
        "Fact",
        "Model",
        "Source",
        "Stream",
    ]


def test_a_stream_is_the_answer_that_ask_gives(model):
    options = {"seed": 3, "max_tokens": 12, "history": [("Hello", "Hi")]}
    stream = model.stream("More", **options)
    assert "".join(stream) == stream.answer.text == model.ask("More", **options).text
    assert (stream.answer.finish, stream.answer.seed) == ("length", 3)
    with pytest.raises(EagleError, match="read once"):
        list(stream)


def test_leaving_a_stream_leaves_no_answer_and_a_usable_model(model):
    stream = model.stream("Hi")
    next(iter(stream))
    with pytest.raises(EagleError, match="not whole"):
        _ = stream.answer
    assert len(model.ask("Hi", max_tokens=5).text) == 5


def test_best_of_returns_the_highest_rated_of_its_samples(model):
    best = model.best_of(3, "Hi", max_tokens=8, seed=0)
    assert [each.seed for each in best.candidates] == [0, 1, 2]
    assert best.text == max(best.candidates, key=lambda each: each.confidence.eagle.score).text


async def test_it_works_inside_a_running_event_loop_as_in_a_notebook(model):
    assert model.score("Q", "A").reason_code == "foreign_answer"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.ask(""), "is empty"),
        (lambda model: model.ask(None), "as str"),
        (lambda model: model.ask("Q", temperature=float("nan")), "temperature"),
        (lambda model: model.ask("Q", max_token=3), "no option 'max_token'"),
        (lambda model: model.ask("Q", history=["ab"]), "pairs"),
        (lambda model: model.ask("Q", history=[("word " * 300, "A")]), "conversation is too long"),
        (lambda model: model.best_of(17, "Q"), "1 to 16"),
        (lambda model: list(model.stream("word " * 300)), "too long"),
        (lambda _model: Model(window=1), "window"),
        (lambda _model: Model("smollm2-360m", offline=True), "not on disk"),
    ],
)
def test_bad_input_raises_eagle_error_with_its_cause(model, call, cause):
    with pytest.raises(EagleError, match=cause):
        call(model)


def test_the_engine_ends_with_close_or_with_the_object(tiny_model):
    closed, dropped = Model(tiny_model), Model(tiny_model)
    pids = [each._assistant.engine.pid for each in (closed, dropped)]
    closed.close()
    del dropped
    assert not any(map(psutil.pid_exists, pids))
    with pytest.raises(EagleError, match="closed"):
        closed.ask("Hi")


@pytest.mark.parametrize("history", [5, "QA", {"Q": "A"}, [("Q", 5)], [None]])
def test_a_history_that_is_no_list_of_pairs_is_refused(model, history):
    with pytest.raises(EagleError, match=r"pairs|as str"):
        model.ask("Q", history=history)


def test_numbers_and_texts_of_other_classes_are_taken_as_plain_ones(model):
    texts = StrEnum("Texts", {"ONE": "Hello"}).ONE, Enum("Old", {"ONE": "Hello"}, type=str).ONE

    def answer(text, number):
        options = {"history": [(text, text)], "system": text, "seed": number, "max_tokens": number}
        return model.best_of(number, text, **options).text, model.score(
            text, text, system=text
        ).status

    for text in (*texts, np.str_("Hello")):
        assert answer(text, np.int64(2)) == answer("Hello", 2)


def test_threads_that_share_a_model_stream_at_once(model):
    first, second = (iter(model.stream("Hi", max_tokens=400, seed=seed)) for seed in (1, 2))
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(next, [first, second]))
    assert len("".join(first)) == len("".join(second)) == 399


def test_closing_from_another_thread_says_that_the_model_is_closed(tiny_model):
    model = Model(write_tiny_model(tiny_model, keys={"context_length": 1 << 16}), window=1 << 16)
    stream = iter(model.stream("Hi", max_tokens=60_000, temperature=2))
    next(stream)
    threading.Thread(target=model.close).start()
    with pytest.raises(EagleError, match="This model is closed"):
        list(stream)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("in_child", ["pass", "assert len(ask(7)) == 7", "model.close()"])
def test_a_forked_child_leaves_its_parents_engine_alone(tiny_model, in_child):
    script = f"""
import os, sys
from eagle_tui.api import Model
model = Model({str(tiny_model)!r})
ask = lambda length: model.ask("Hi", max_tokens=length).text
ask(1)
if os.fork() == 0:
    {in_child}
    sys.exit(0)
print(os.wait()[1], [len(ask(length)) for length in (2, 3, 4)])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("0 [2, 3, 4]\n", 0), done.stderr
