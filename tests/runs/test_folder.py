import json
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from eagle_tui.confidence.meter import Meter
from eagle_tui.errors import EagleError
from eagle_tui.messages import Token
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder, differences, open_run
from eagle_tui.runs.records import make_record, reread
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.settings.score_prompt import ScorePrompt
from eagle_tui.system.digest import digest
from tests.support.profiles import candidate

QUESTIONS = [Question("../a", "Q\ud800", ("Lima",)), Question("b", "Q", ("A",), ("Lima", "Rome"))]
EXPERIMENT = Experiment(
    QUESTIONS,
    SimpleNamespace(name="m", weights="w"),
    EngineSettings(),
    AnswerSettings("Be brief.", seed=0, thinking=True),
    ScoreSettings(ScorePrompt("terse", 9, "Rate it.", "Score: ")),
    histories=((("Hi", "Hello"),),),
)
SETUP = EXPERIMENT.setup()
VERSION_1_SETUP = {
    "questions": digest([["../a", "Q\ud800", ["Lima"], []], ["b", "Q", ["A"], ["Lima", "Rome"]]]),
    "model": "m",
    "weights": "w",
    "window": 4096,
    "chat_template": None,
    "system": "Be brief.",
    "history": [["Hi", "Hello"]],
    "max_tokens": 1024,
    "seed": 0,
    "sampling": {"temperature": 0.3, "top_k": 40, "top_p": 0.95, "min_p": 0.05}
    | {"repeat_penalty": 1.0},
    "best_of": None,
    "score_prompt": {"name": "terse", "maximum": 9, "request": "Rate it.", "prefill": "Score: "}
    | {"reasoning_prefill": "", "reasoning_tokens": 0},
    "layers": None,
}
SAMPLE_FIELDS = "id question answer thinking correct finish seed reason_code scores"
UNTHINKING = replace(EXPERIMENT, answer=replace(EXPERIMENT.answer, thinking=False)).setup()


def answer(run, question):
    candidates = (candidate(),) * (run.setup.best_of or 1)
    run.add(make_record(question, candidates, 0, run), candidates)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_whole(folder):
    with open_run(folder, SETUP) as run:
        reread(run, Meter(), EXPERIMENT)


@pytest.fixture
def folder(tmp_path):
    with open_run(tmp_path / "run", SETUP) as run:
        for question in QUESTIONS:
            answer(run, question)
    return tmp_path / "run"


def test_the_setup_and_the_digest_that_names_a_calibration_are_those_of_version_1(folder):
    assert json.loads((folder / "run.json").read_text()) == {"version": 2, **VERSION_1_SETUP}
    assert SETUP.digest == digest(VERSION_1_SETUP)
    assert UNTHINKING.digest == digest(VERSION_1_SETUP | {"thinking": False})


@pytest.mark.parametrize("thinking", [None, "Hmm."])
def test_a_run_that_allowed_thinking_resumes_without_it_unless_the_model_thought(
    tmp_path, thinking
):
    with open_run(tmp_path, SETUP) as run:
        answers = [candidate(thinking=thinking)]
        run.add(make_record(QUESTIONS[0], answers, 0, run), answers)
    assert differences(tmp_path, UNTHINKING) == ["thinking"] * bool(thinking)


def test_records_have_the_fields_of_version_1(folder, tmp_path):
    with open_run(tmp_path / "best", replace(EXPERIMENT, best_of=2).setup()) as run:
        answer(run, QUESTIONS[0])
    records = lines(folder / "records.jsonl") + lines(tmp_path / "best/records.jsonl")
    assert [" ".join(record) for record in (*records, records[2]["candidates"][0])] == [
        f"{SAMPLE_FIELDS} answers facts sources signals",
        f"{SAMPLE_FIELDS} answers choices facts sources signals",
        f"{SAMPLE_FIELDS} answers facts sources candidates chosen signals",
        SAMPLE_FIELDS,
    ]
    assert RunFolder(tmp_path / "best").records == run.records


def test_a_line_torn_by_a_kill_is_asked_again(folder):
    path = folder / "records.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with open_run(folder, SETUP) as run:
        assert [record.id for record in run.records] == ["../a"]
        answer(run, QUESTIONS[1])
    assert path.read_bytes() == whole
    assert len(list((folder / "signals").iterdir())) == 2


def manifest(**changes):
    return json.dumps({"version": 1, **VERSION_1_SETUP, **changes})


def measured(method, *values):
    rows = ({"id": "b", "answer": "A", "method": method, "value": value} for value in values)
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.json", manifest(seed=5), "differs in: seed"),
        ("run.json", manifest(thinking=False), "differs in: thinking"),
        ("run.json", '{"version": 3}', "newer Eagle"),
        ("run.json", "{", "run.json is damaged.*begin again"),
        ("run.json", "[" * 100_000, "run.json is damaged"),
        ("run.json", manifest(sampling=None), "run.json is damaged.*sampling"),
        ("run.json", manifest(sampling={"temperature": np.nan}), "damaged.*temperature"),
        ("run.json", manifest().replace('"maximum": 9', '"maximum": 0'), "damaged.*maximum"),
        ("run.json", None, "without a run.json"),
        ("records.jsonl", "[]\n", "line 1 is damaged"),
        ("records.jsonl", "[" * 100_000 + "\n", "line 1 is damaged"),
        ("records.jsonl", "9" * 5000 + "\n", "line 1 is damaged"),
        ("records.jsonl", '{"\\ud800": 1}\n', "line 1 is damaged"),
        ("methods.jsonl", measured("p_true", 0.5, np.nan), "methods.jsonl, line 2 is damaged"),
        ("methods.jsonl", measured("p_true", [0.5]), "line 1 is damaged"),
        ("methods.jsonl", measured("range_4", [[0.5]]), "line 1 is damaged"),
        ("methods.jsonl", measured("csl", [-1], None, [-1, -2]), "line 1 and line 3 differ"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_run_that_cannot_be_resumed_is_left_alone(folder, name, content, cause):
    if content is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(content)
    before = {path: path.read_bytes() for path in folder.glob("*.json*")}
    with pytest.raises(EagleError, match=cause):
        read_whole(folder)
    assert {path: path.read_bytes() for path in folder.glob("*.json*")} == before


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("answer", None),
        ("answers", "Lima"),
        ("id", 5),
        ("correct", "yes"),
        ("finish", "tired"),
        ("scores", {}),
        ("scores", {"meter": np.nan, "eagle": 1, "self_eval": 1, "likelihood": 1}),
        ("choices", ["x"] * 27),
        ("chosen", 3),
        ("signals", "../elsewhere.npz"),
        ("signals", "signals/../../elsewhere.npz"),
        ("signals", "signals/gone.npz"),
    ],
)
def test_a_damaged_field_is_named_with_its_line_and_the_way_out(folder, field, value):
    first, second = lines(path := folder / "records.jsonl")
    path.write_text(f"{json.dumps(first)}\n{json.dumps(second | {field: value})}\n")
    with pytest.raises(EagleError, match=rf"records.jsonl, line 2 is damaged.*{field}.*Delete"):
        read_whole(folder)


@pytest.mark.parametrize(
    "change",
    [
        {"layer_logits_0": None},
        {"layer_logits_0": np.zeros(10)},
        {"layer_logits_0": np.zeros((3, 10))},
        {"layer_logits_0": np.full((4, 10), np.nan)},
        {"token_logprobs_0": np.zeros(7)},
        {"token_entropies_0": np.zeros(0)},
        {"token_texts_0": np.zeros(1)},
        {"score_states_0": np.zeros(3)},
        {"answer_states_0": np.array([None])},
        b"PK",
    ],
)
def test_damaged_signals_name_the_line_to_delete(folder, change):
    path = folder / RunFolder(folder).records[1].signals
    if isinstance(change, bytes):
        path.write_bytes(change)
    else:
        with np.load(path) as file:
            arrays = {**file, **change}
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(EagleError, match=r"records.jsonl.*line 2.*Delete"):
        read_whole(folder)


def test_two_eagles_do_not_share_a_run(folder):
    with (
        open_run(folder, SETUP),
        pytest.raises(EagleError, match="Another"),
        open_run(folder, SETUP),
    ):
        pass


def test_a_measurement_survives_a_kill_and_belongs_to_one_answer(folder):
    with open_run(folder, SETUP) as run:
        first, second = run.records
        run.add_measurement(second, "p_true", 0.25)
    with (folder / "methods.jsonl").open("a") as file:
        file.write('{"id": "../a", "ans')
    with open_run(folder, SETUP) as run:
        another = make_record(QUESTIONS[1], [candidate("Another")], 0, run)
        assert run.measurement(second, "p_true") == 0.25
        assert not run.has_measurement(another, "p_true")
        assert not run.has_measurement(first, "p_true")


def test_a_record_holds_the_free_baselines_and_its_answer_reads_back_the_same(folder):
    tokens = (Token(2, math.log(0.1), 1.0), Token(2, 0.0, 0.0), Token(4, math.log(0.64), 0.5))
    seen = candidate(thinking="Hm", thinking_tokens=(Token(2, math.log(0.4), 2.0),), tokens=tokens)
    seen.rating.layer_logits[-1, 3] = 5
    with open_run(folder, SETUP) as run:
        run.add(record := make_record(Question("c", "Q", ("Lima",)), [seen], 0, run), [seen])
        (stored,) = run.observations(record)
    assert record.scores["likelihood"] == pytest.approx(0.4)
    assert record.scores["self_eval"] == 3 / 9
    assert np.allclose([t[:3] for t in stored.tokens], [t[:3] for t in tokens])
    assert [(token.end, token.entropy) for token in stored.thinking_tokens] == [(2, 2.0)]
