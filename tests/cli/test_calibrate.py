import json
import re
import shutil

import pytest

from tests.support.quiz import QUIZ_TOKENS, quiz_run
from tests.support.shell import eagle

KNOWN, UNKNOWN = "What is the capital of Ukraine?", "Who was the first dentist in Ukraine?"


def confidence(model, question, *flags):
    done = eagle("ask", question, "-m", model, "--json", "--seed", 1, *flags)
    return json.loads(done.stdout)["confidence"]


def profile_files(home):
    return {path: path.read_bytes() for path in home.glob("profiles/*")}


def test_the_verdict_gives_each_bands_record(calibrated_once):
    done = calibrated_once[2]
    assert done.stdout.startswith("The meter works for")
    assert "very unlikely: wrong" in done.stdout
    assert re.search(r"^facts +\d+ .*^short commands +not checked", done.stdout, re.M | re.S)
    assert "120 of 120 answered" in done.stderr


def test_the_meter_then_tells_knowledge_from_invention(calibrated, smollm):
    known, unknown = (confidence(smollm(), question) for question in (KNOWN, UNKNOWN))
    assert (known["status"], known["reason"]) == ("calibrated", None)
    assert known["probability"] > 0.6 > 0.3 > unknown["probability"]
    flags = ["-m", smollm(), "--seed", 1, "--min-confidence", 0.5]
    passed = eagle("ask", KNOWN, *flags)
    assert (passed.returncode, eagle("ask", UNKNOWN, *flags).returncode) == (0, 3)
    assert "likely · " in passed.stderr


@pytest.mark.parametrize(
    ("question", "flags", "code"),
    [
        ("How much is my rent?", [], "cannot_know"),
        ("How much paracetamol can a child take?", [], "not_covered"),
        ("What is 12 * 31?", [], "not_covered"),
        (KNOWN, ["--max-tokens", 2], "cut_off"),
    ],
)
def test_what_the_profile_never_saw_gets_no_frequency(calibrated, smollm, question, flags, code):
    reading = confidence(smollm(), question, *flags)
    assert (reading["probability"], reading["reason_code"]) == (None, code)


def test_another_system_prompt_keeps_the_probability(calibrated, smollm):
    reading = confidence(smollm(), KNOWN, "--system", "Answer in one sentence.")
    assert (reading["status"], reading["kind"]) == ("calibrated", "facts")


def test_eval_leaves_out_and_counts_the_fitted_questions(calibrated, smollm, tmp_path):
    path, out = tmp_path / "mixed.csv", tmp_path / "run"
    path.write_text(f"question,answer\n{KNOWN},Kiev\nWHAT IS THE  CAPITAL OF PERU,Lima\n")
    summary = json.loads(eagle("eval", path, "-m", smollm(), "--out", out, "--json").stdout)
    assert (summary["questions"], summary["left_out"]) == (1, 1)
    assert summary["methods"]["meter"]["coverage"] == 1
    refused = eagle("eval", calibrated, "-m", smollm(), "--out", tmp_path / "other")
    assert (refused.returncode, "fitted on all 120" in refused.stderr) == (1, True)


def test_a_run_gets_the_meter_of_a_later_profile_without_the_model(calibrated, smollm, tmp_path):
    path = tmp_path / "q.csv"
    path.write_text(f"question,answer\n{KNOWN},Kiev\n")
    flags = ["eval", path, "-m", smollm(), "--out", tmp_path / "run", "--json"]
    assert json.loads(eagle(*flags, "--no-profile").stdout)["methods"]["meter"]["coverage"] == 0
    later = eagle(*flags)
    assert json.loads(later.stdout)["methods"]["meter"]["coverage"] == 1
    assert "answered" not in later.stderr


def test_a_profile_can_be_passed_on_and_follows_a_renamed_file(
    calibrated, smollm, tiny_model, home, tmp_path
):
    shown = json.loads(eagle("calibrate", "--show", "-m", smollm(), "--json").stdout)
    gift = shutil.move(shown["path"], tmp_path / "gift.json")
    renamed = shutil.copy(smollm(), tmp_path / "renamed.gguf")
    assert eagle("calibrate", "--show", "-m", renamed).returncode == 1
    wrong = eagle("calibrate", "--install", gift, "-m", tiny_model)
    assert ("other weights" in wrong.stderr, profile_files(home)) == (True, {})
    assert eagle("calibrate", "--install", gift).returncode == 0
    assert confidence(renamed, KNOWN)["profile"] == shown["profile"]


def test_stored_runs_give_the_same_profile_without_new_answers(calibrated, smollm, home):
    before = profile_files(home)
    run = quiz_run(home)
    next(iter(before)).unlink()
    done = eagle("calibrate", run, "-m", smollm(), "--max-tokens", QUIZ_TOKENS)
    assert (done.stderr, profile_files(home)) == ("", before)
    assert "differs in: weights" in eagle("calibrate", run, "-m", smollm("q4_0")).stderr


@pytest.mark.slow
def test_runs_of_first_turns_only_have_some_questions_asked_again_in_a_chat(
    calibrated, smollm, home
):
    log = quiz_run(home) / "records.jsonl"
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert any("history" in record for record in records)
    log.write_text("".join(json.dumps(record | {"history": []}) + "\n" for record in records))
    done = eagle("calibrate", log.parent, "-m", smollm(), "--max-tokens", QUIZ_TOKENS)
    assert (done.returncode, "30 of 30 asked again as later turns" in done.stderr) == (0, True)


def test_a_failed_calibration_leaves_the_old_profile(calibrated, smollm, home):
    before = profile_files(home)
    run = quiz_run(home)
    records = [json.loads(line) for line in (run / "records.jsonl").read_text().splitlines()]
    lines = (json.dumps(record | {"answers": ["Quillfeather"]}) + "\n" for record in records)
    (run / "records.jsonl").write_text("".join(lines))
    done = eagle("calibrate", run, "-m", smollm())
    assert (done.returncode, profile_files(home)) == (1, before)
    assert "nearly all answers were wrong" in done.stderr
    assert "earlier profile stays" in done.stderr


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("Q,A\n", "too few questions (1)"), ("Q,A\nNo answer,\n", "q.csv, line 3")],
)
def test_a_bad_file_is_refused_before_any_model(tmp_path, rows, cause):
    (tmp_path / "q.csv").write_text(f"question,answer\n{rows}")
    done = eagle("calibrate", tmp_path / "q.csv", "-m", "smollm2-1.7b", "--offline")
    assert (done.returncode, cause in done.stderr) == (1, True)
