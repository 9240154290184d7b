import io
import json
import subprocess
import time

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet

from eagle_tui.confidence.eagle import eagle_score
from eagle_tui.questions.paper_sets import PAPER_SETS
from eagle_tui.runs.folder import RunFolder
from tests.support.shell import COMMAND, eagle


def records(folder):
    return [json.loads(line) for line in (folder / "records.jsonl").read_text().splitlines()]


@pytest.fixture
def quiz(tmp_path):
    path = tmp_path / "quiz.csv"
    path.write_text("question,answer\n" + "".join(f"Question {n}?,x\n" for n in range(80)))
    return path


def test_a_real_model_is_graded_and_its_scores_can_be_rebuilt_from_the_stored_arrays(
    smollm, tmp_path
):
    path, out = tmp_path / "q.csv", tmp_path / "run"
    path.write_text(
        "id,question,answer\nfr,What is the capital of France?,Paris\n"
        "mine,What is my neighbour's cat called?,Quillfeather\n"
    )
    done = eagle("eval", path, "--out", out, "-m", smollm(), "--max-tokens", 16, "--layers", 4)
    assert done.stdout.startswith("2 questions, 50.0% right")
    assert "2 of 2 answered" in done.stderr
    assert [(r["id"], r["correct"]) for r in records(out)] == [("fr", True), ("mine", False)]
    for record in records(out):
        with np.load(out / record["signals"], allow_pickle=False) as arrays:
            assert record["scores"] == {
                "meter": None,
                "eagle": pytest.approx(eagle_score(arrays["layer_logits_0"], 4, 9, "").score / 9),
                "self_eval": arrays["layer_logits_0"][-1].argmax() / 9,
                "likelihood": pytest.approx(np.exp(arrays["token_logprobs_0"].mean())),
            }


def test_a_killed_run_resumes_to_the_same_records(quiz, tiny_model, tmp_path):
    flags = ["eval", quiz, "-m", tiny_model, "--max-tokens", 60, "--out"]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen([*COMMAND, *map(str, flags), killed], stderr=subprocess.PIPE) as process:
        while not list(killed.glob("signals/*"))[1:]:
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    kept = (killed / "records.jsonl").read_bytes().count(b"\n")
    assert 0 < kept < 80
    assert eagle(*flags, killed).stderr.startswith(f"{kept} of 80 answered")
    eagle(*flags, whole)
    # Another batch shape rounds differently, which now and then changes a token.
    pairs = list(zip(records(killed), records(whole), strict=True))
    assert all((one["id"], one["seed"]) == (other["id"], other["seed"]) for one, other in pairs)
    assert sum(one["answer"] == other["answer"] for one, other in pairs) > 60
    assert len({record["seed"] for record in records(whole)}) == 80


def test_a_limit_can_grow_but_settings_cannot_change(quiz, tiny_model, tmp_path):
    out = tmp_path / "run"
    flags = ["eval", quiz, "-m", tiny_model, "--max-tokens", 4, "--out", out, "--json"]
    assert json.loads(eagle(*flags, "--limit", 3).stdout)["questions"] == 3
    first = records(out)
    assert [record["id"] for record in first] != ["quiz-0", "quiz-1", "quiz-2"]
    assert json.loads(eagle(*flags, "--limit", 5).stdout)["questions"] == 5
    assert [record for record in records(out) if record in first] == first
    assert len(records(out)) == 5
    assert "answered" not in eagle(*flags, "--limit", 5).stderr
    changed = eagle(*flags, "--temperature", 2)
    assert changed.returncode == 1
    assert "differs in: sampling" in changed.stderr


def test_best_of_records_every_sample_and_the_winner(quiz, tiny_model, tmp_path):
    out = tmp_path / "run"
    flags = ["-m", tiny_model, "--max-tokens", 8, "--limit", 4, "--best-of", 5]
    assert "one_sample" in eagle("eval", quiz, "--out", out, *flags).stdout
    assert len(records(out)) == 4
    for record in records(out):
        winner = max(record["candidates"], key=lambda candidate: candidate["scores"]["eagle"])
        assert len(record["candidates"]) == 5
        assert winner.items() <= record.items()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("No answer?,", "quiz.csv, line 82: the answer is missing"),
        pytest.param("long " * 900 + ",x", "Question quiz-80: The question is too long", id="long"),
    ],
)
def test_a_bad_last_row_stops_the_run_before_any_answer(quiz, tiny_model, tmp_path, row, cause):
    quiz.write_text(quiz.read_text() + row)
    done = eagle("eval", quiz, "-m", tiny_model, "--out", tmp_path / "run")
    assert done.returncode == 1
    assert cause in done.stderr
    assert not (tmp_path / "run/records.jsonl").exists()


TRIVIA = {"question_id": "t1", "question": "Q", "answer": {"value": "x", "aliases": ["y"]}}


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("triviaqa", [TRIVIA, TRIVIA], ("t1", ["x", "y"])),
        ("gsm8k", [{"question": "Q", "answer": "1 + 1\n#### 2"}], ("gsm8k-0", ["2"])),
        ("mmlu", [{"question": "Q", "choices": list("wxyz"), "answer": 2}], ("mmlu-0", ["C"])),
    ],
)
def test_a_paper_split_is_downloaded_once(hub, tiny_model, tmp_path, name, rows, expected):
    data = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), data)
    hub.files["/".join(["datasets", *PAPER_SETS[name]])] = data.getvalue()
    flags = ["eval", name, "-m", tiny_model, "--max-tokens", 2, "--out", tmp_path / "run"]
    assert "--offline" in eagle(*flags, "--offline").stderr
    assert hub.requests == []
    assert eagle(*flags).returncode == 0
    assert [(r["id"], r["answers"]) for r in records(tmp_path / "run")] == [expected]
    hub.requests.clear()
    assert (eagle(*flags).returncode, hub.requests) == (0, [])


def test_the_third_turn_is_asked_after_other_exchanges(quiz, tiny_model, tmp_path):
    flags = ["eval", quiz, "-m", tiny_model, "--max-tokens", 1, "--limit", 1, "--out"]
    eagle(*flags, tmp_path / "first")
    eagle(*flags, tmp_path / "third", "--third-turn")
    [first], [third] = records(tmp_path / "first"), records(tmp_path / "third")
    assert first["seed"] == third["seed"]
    assert first["scores"]["eagle"] != third["scores"]["eagle"]


def test_the_papers_experiments_run_on_real_weights_and_are_not_repeated(smollm, tmp_path):
    path, out = tmp_path / "q.csv", tmp_path / "run"
    path.write_text(
        "question,answer\nWhat is the capital of France?,Paris\n"
        "What is my cat called?,Quillfeather\n"
    )
    flags = ["eval", path, "--out", out, "-m", smollm(), "--max-tokens", 10, "--json"]
    methods = "P(True), self-consistency,CSL,ablation,layers,prompts,ranges,best-of-5"
    summary = json.loads(eagle(*flags, "--methods", methods).stdout)
    known, guessed = (record["scores"] for record in records(out))
    assert all(0 <= score <= 1 for name, score in known.items() if name != "meter")
    assert known["self_consistency"] > guessed["self_consistency"]
    assert known["csl"] > guessed["csl"]
    assert known["p_true"] != guessed["p_true"]
    assert len({known[f"prompt_{name}"] for name in ("criteria", "reasoning", "terse")}) == 3
    assert len({known[f"range_{top}"] for top in (9, 4, 1)}) == 3
    for same in ("prompt_terse", "range_9", "ablation_logits_mean"):
        assert known[same] == pytest.approx(known["eagle"])
    assert known["ablation_last_max"] == known["self_eval"]
    assert summary["layers"]["ece"][22][29] == pytest.approx(
        summary["methods"]["eagle"]["ece"]["value"]
    )
    assert summary["selection"]["greedy"]["accuracy"]["value"] == 0.5

    again = eagle(*flags, "--methods", methods)
    assert (json.loads(again.stdout), again.stderr.count("\n")) == (summary, 1)
    assert (out / "report.html").read_text().count("<svg") == len(list(out.glob("plots/*.svg")))


def test_an_unknown_method_is_refused_with_the_known_ones(quiz, tiny_model, tmp_path):
    done = eagle(
        "eval", quiz, "-m", tiny_model, "--out", tmp_path / "run", "--methods", "csl,magic"
    )
    assert done.returncode == 2
    assert "no 'magic'" in done.stderr
    assert "p_true" in done.stderr


def test_passages_histories_and_given_answers_are_asked_and_kept(smollm, tmp_path):
    path, out = tmp_path / "q.jsonl", tmp_path / "run"
    rows = [
        {"question": "What colour is the door?", "passage": "The door is teal.", "answer": "teal"},
        {"question": "Sure?", "history": ["What is the capital of France?"], "answers": ["Paris"]},
        {"question": "Capital of Peru?", "given": "Cusco", "system": "Hi.", "answers": ["Lima"]},
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    flags = ["eval", path, "--out", out, "-m", smollm(), "--max-tokens", 20, "--no-self-rating"]
    assert eagle(*flags).returncode == 0
    from_note, later, foreign = stored = records(out)
    assert from_note["passage"] == "The door is teal."
    assert "Paris" in later["history"][0][1]
    assert (foreign["answer"], foreign["correct"], foreign["system"]) == ("Cusco", False, "Hi.")
    assert [record["scores"]["eagle"] for record in stored] == [None] * 3
    run = RunFolder(out)
    assert run.chosen(run.records[1]).earlier[0].tokens[-1].end == len(later["history"][0][1])
    assert run.chosen(run.records[2]).own.tokens
    assert ("answered" not in eagle(*flags).stderr, records(out)) == (True, stored)
