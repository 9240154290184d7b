import pytest

from eagle_tui.errors import EagleError
from eagle_tui.questions.run_folder import open_run

SETUP = {"seed": 0}


def record(name):
    asked = {"id": name, "question": "Q", "answers": ["A"], "seed": 1, "thinking": None}
    return asked | {"answer": "A", "finish": "stop", "correct": True, "scores": {}}


@pytest.fixture
def folder(tmp_path):
    with open_run(tmp_path / "run", SETUP) as run:
        run.add(record("../a"), {})
        run.add(record("b"), {})
    return tmp_path / "run"


def test_a_line_torn_by_a_kill_is_asked_again(folder):
    path = folder / "records.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with open_run(folder, SETUP) as run:
        assert [r["id"] for r in run.records] == ["../a"]
        run.add(record("b"), {})
    assert path.read_bytes() == whole
    assert len(list((folder / "signals").iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.json", '{"version": 1, "seed": 5}', "differs in: seed"),
        ("run.json", '{"version": 2}', "newer Eagle"),
        ("run.json", "{", "damaged"),
        ("run.json", None, "without a run.json"),
        ("records.jsonl", "[]\n", "line 1 is damaged"),
    ],
)
def test_a_run_that_cannot_be_resumed_is_left_alone(folder, name, content, cause):
    if content is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(content)
    before = {path: path.read_bytes() for path in folder.glob("*.json*")}
    with pytest.raises(EagleError, match=cause), open_run(folder, SETUP):
        pass
    assert {path: path.read_bytes() for path in folder.glob("*.json*")} == before


def test_two_eagles_do_not_share_a_run(folder):
    with (
        open_run(folder, SETUP),
        pytest.raises(EagleError, match="Another"),
        open_run(folder, SETUP),
    ):
        pass


def test_a_measurement_survives_a_kill_and_belongs_to_one_answer(folder):
    with open_run(folder, SETUP) as run:
        run.add_measurement(record("b"), "p_true", 0.25)
    with (folder / "methods.jsonl").open("a") as file:
        file.write('{"id": "../a", "ans')
    with open_run(folder, SETUP) as run:
        assert run.measurement(record("b"), "p_true") == 0.25
        assert not run.has_measurement(record("b") | {"answer": "Another"}, "p_true")
        assert not run.has_measurement(record("../a"), "p_true")


def test_damaged_signals_name_the_line_to_delete(folder):
    with open_run(folder, SETUP) as run:
        (folder / run.records[1]["signals"]).write_bytes(b"PK")
        with pytest.raises(EagleError, match=r"question b are missing or damaged.*records.jsonl"):
            run.arrays(run.records[1])
