"""A program written against the release's `eagle_tui.api`."""

import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, asdict, astuple, fields, replace
from unittest import mock

import pytest

from eagle_tui import api
from eagle_tui.api import Answer, Confidence, EagleError, EagleScore, Model, Stream
from tests.release import shapes
from tests.release.matching import check
from tests.release.stored import KNOWN, MODEL, expected, furnish

FIELDS = {
    Answer: "text thinking finish seed confidence candidates",
    Confidence: "status probability reason reason_code profile eagle covers",
    EagleScore: "score max prompt distribution layers",
}
ANSWER = {
    "text": str,
    "thinking": None,
    "finish": shapes.CANDIDATE["finish"],
    "seed": int,
    "confidence": shapes.SCORED,
    "candidates": [],
}
OPTIONS = {
    "history": [("My name is Ada.", "Hello, Ada.")],
    "system": "Be brief.",
    "temperature": 0.5,
    "seed": 5,
    "max_tokens": 8,
    "thinking": False,
}


def as_json(value):
    return json.loads(json.dumps(asdict(value)))


@pytest.fixture(scope="module")
def shared_home(smollm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    return furnish(folder, "profiles", "settings.toml", "state.json", weights=smollm())


@pytest.fixture(autouse=True)
def in_shared_home(home, shared_home, monkeypatch):
    monkeypatch.setenv("EAGLE_HOME", str(shared_home))


@pytest.fixture(scope="module")
def model(shared_home):
    with mock.patch.dict(os.environ, EAGLE_HOME=str(shared_home)):
        opened = Model(MODEL, window=512, threads=1, gpu_layers=0, offline=True)
    with opened as entered:
        yield entered


def test_the_names():
    assert {"Answer", "Confidence", "EagleError", "EagleScore", "Model", "Stream"} <= {*api.__all__}
    assert issubclass(EagleError, Exception)


@pytest.mark.parametrize("kind", FIELDS)
def test_new_fields_come_after_the_old(kind):
    names = FIELDS[kind].split()
    assert [field.name for field in fields(kind)][: len(names)] == names


def test_results_can_be_built_by_position_and_by_name():
    eagle = EagleScore(0.75, 1, "terse", (0.25, 0.75), (28, 29))
    confidence = Confidence("calibrated", 0.5, "why", "code", "id", eagle, "covers")
    answer = Answer("text", None, "stop", 3, confidence)
    assert astuple(eagle)[:5] == (0.75, 1, "terse", (0.25, 0.75), (28, 29))
    assert (confidence.probability, confidence.eagle, confidence.covers) == (0.5, eagle, "covers")
    assert (answer.seed, answer.confidence, answer.candidates) == (3, confidence, ())
    for value in (eagle, confidence, answer):
        named = {name: getattr(value, name) for name in FIELDS[type(value)].split()}
        assert type(value)(**named) == value
    assert astuple(Confidence("unavailable"))[:7] == ("unavailable", *[None] * 6)
    with pytest.raises(FrozenInstanceError):
        answer.text = "other"


def test_the_models_attributes(model):
    assert model.name == MODEL
    assert isinstance(model.warnings, tuple)
    assert all(isinstance(warning, str) for warning in model.warnings)


def test_ask(model):
    answer = model.ask(KNOWN, temperature=0, seed=1)
    confidence, eagle = answer.confidence, answer.confidence.eagle
    assert (type(answer), type(confidence), type(eagle)) == (Answer, Confidence, EagleScore)
    calibrated = shapes.CALIBRATED | {"profile": expected("verdict.json")["profile"]}
    check(as_json(answer), ANSWER | {"finish": "stop", "seed": 1, "confidence": calibrated})
    assert 0 < confidence.probability < 1
    assert (eagle.max, eagle.prompt, eagle.layers[-1]) == (9, "terse", shapes.LAYERS - 1)
    assert (type(eagle.distribution), type(eagle.layers)) == (tuple, tuple)
    assert sum(eagle.distribution) == pytest.approx(1, abs=1e-3)
    mean = sum(digit * share for digit, share in enumerate(eagle.distribution))
    assert eagle.score == pytest.approx(mean, abs=1e-3)
    assert len({answer, replace(answer), pickle.loads(pickle.dumps(answer))}) == 1


def test_ask_with_every_option(model):
    check(as_json(model.ask(question="What is my name?", **OPTIONS)), ANSWER | {"seed": 5})


def test_the_length_limit_and_no_settings_file(model):
    answer = model.ask("Tell a long story.", max_tokens=2, seed=None, temperature=None)
    assert (answer.finish, answer.confidence.probability) == ("length", None)
    assert answer.seed != 7


def test_stream(model):
    stream = model.stream(question="What is my name?", **OPTIONS)
    assert isinstance(stream, Stream)
    with pytest.raises(EagleError):
        _ = stream.answer
    pieces = list(stream)
    check(as_json(stream.answer), ANSWER | {"text": "".join(pieces), "seed": 5})
    with pytest.raises(EagleError):
        list(stream)


def test_leaving_a_stream_frees_the_model(model):
    for _text in model.stream("Tell a long story."):
        break
    assert model.ask(KNOWN, max_tokens=2).text


def test_best_of(model):
    best = model.best_of(3, "What is my name?", **OPTIONS)
    samples = [ANSWER | {"seed": seed} for seed in (5, 6, 7)]
    check(as_json(best), ANSWER | {"candidates": samples})
    assert isinstance(best.candidates, tuple)
    assert (best.text, best.seed) in [(each.text, each.seed) for each in best.candidates]
    assert len(model.best_of(n=16, question=KNOWN, max_tokens=1).candidates) == 16


def test_score(model):
    plain = model.score(KNOWN, "Kyiv")
    other = model.score(question=KNOWN, answer="Kyiv", system="You are a strict examiner.")
    for confidence in (plain, other):
        assert isinstance(confidence, Confidence)
        check(as_json(confidence), shapes.FOREIGN)
    assert plain.eagle.score != other.eagle.score


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda seed: model.ask(KNOWN, seed=seed, max_tokens=2), range(3))
    assert [answer.seed for answer in answers] == [0, 1, 2]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda model: model.ask(KNOWN, no_such_option=1),
        lambda model: model.ask(KNOWN, temperature=-1),
        lambda model: model.ask(KNOWN, history=[("word " * 600, "Yes.")]),
        lambda model: model.best_of(0, KNOWN),
        lambda model: model.score(KNOWN, 5),
        lambda model: Model("smollm2-1.7b", offline=True),
    ],
)
def test_a_failure_is_an_eagle_error(model, misuse):
    with pytest.raises(EagleError):
        misuse(model)


def test_the_default_model_and_close():
    model = Model()
    assert model.name == MODEL
    model.close()
    model.close()
    with pytest.raises(EagleError):
        model.ask(KNOWN)


def test_a_path_and_the_end_of_a_with_block(smollm):
    with Model(name=smollm()) as model:
        assert model.name == smollm().name
    with pytest.raises(EagleError):
        model.score(KNOWN, "Kyiv")
