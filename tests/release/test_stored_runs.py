"""The release's eval runs, and a calibration that it began."""

import json
import re

import pytest

from tests.release import shapes
from tests.release.matching import check
from tests.release.stored import (
    INPUTS,
    KNOWN,
    MODEL,
    furnish,
    json_lines,
    json_of,
    succeed,
    unpack,
)

SMALL = [INPUTS / "questions.jsonl", "-m", MODEL, "--max-tokens", 30]
LARGER = [INPUTS / "trivia.csv", "-m", "smollm2-360m", "--offline", "--max-tokens", 60]
RUNS = {
    "meter": [*SMALL, "--limit", 9],
    "best_of": [
        *(*SMALL, "--limit", 3, "--best-of", 3),
        *("--methods", "p_true,self_consistency,ablation"),
    ],
    "own_prompt": [
        *(*SMALL, "--limit", 2, "--third-turn", "--system", "Be brief.", "--seed", 3),
        *("--score-prompt", INPUTS / "my_prompt.toml", "--score-max", 4, "--layers", 5),
        "--no-thinking",
    ],
    "shipped": LARGER,
    "shipped_best_of": [*LARGER, "--best-of", 3, "--limit", 2],
}


@pytest.fixture
def runs(tmp_path):
    return unpack("runs", tmp_path / "runs")


@pytest.fixture
def without_weights(home):
    """No question can be asked in this home."""
    furnish(home, "profiles")
    (home / "models/smollm2-360m.q8_0.gguf").touch()


def stored_records(run):
    return [record | {"signals": str} for record in json_lines(run / "records.jsonl")]


def stored_summary(run):
    def any_interval(fields):
        return fields | {end: shapes.NUMBER for end in ("low", "high") if end in fields}

    summary = json.loads((run / "summary.json").read_bytes(), object_hook=any_interval)
    return {name: value for name, value in summary.items() if name != "version"}


def allow_any_meter(records, summary):
    """Where the release gave no probability at all, a later one may."""
    for record in records:
        for sample in (record, *record.get("candidates", ())):
            sample["reason_code"], sample["scores"]["meter"] = str | None, shapes.NUMBER | None
    for method in summary["methods"].values():
        method["meter_gain"] = shapes.METHOD["meter_gain"]
    summary["methods"]["meter"] = shapes.METHOD
    summary |= {"profile": summary["profile"] or str | None, "no_probability": dict}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_is_read_to_the_same_figures_without_the_model(without_weights, runs, name):
    run = runs / name
    if name.startswith("shipped"):  # a later release may come with another
        succeed("calibrate", "--install", INPUTS / "smollm2-360m.profile.json")
    records, summary = stored_records(run), stored_summary(run)
    if not summary["methods"]["meter"]["coverage"]:
        allow_any_meter(records, summary)
    for written in ("summary.json", "report.html"):
        (run / written).unlink()
    check(json_of("eval", *RUNS[name], "--out", run), summary)
    check(json_lines(run / "records.jsonl"), records)
    check(json.loads((run / "summary.json").read_bytes()), summary | {"version": int})
    assert "<svg" in (run / "report.html").read_text("utf-8")


def test_a_run_gets_a_meter_from_the_profile_that_is_shipped_today(without_weights, runs):
    run = runs / "shipped"
    answers = [{"id": r["id"], "answer": r["answer"]} for r in stored_records(run)]
    summary = json_of("eval", *RUNS["shipped"], "--out", run)
    check(json_lines(run / "records.jsonl"), answers)
    assert summary["methods"]["meter"]["coverage"] > 0


def test_a_run_grows_with_a_higher_limit(home, smollm, runs):
    furnish(home, "profiles", weights=smollm())
    run = runs / "meter"
    before = stored_records(run)
    summary = json_of("eval", *SMALL, "--limit", 11, "--out", run)
    check(summary, shapes.SUMMARY | {"questions": 11, "left_out": 1})
    records = json_lines(run / "records.jsonl")
    check(records, [shapes.RECORD] * 11)
    old = {record["id"] for record in before}
    check([record for record in records if record["id"] in old], before)


def test_a_stopped_calibration_goes_on_where_it_was(home, smollm):
    unpack("stopped_calibration", furnish(home, weights=smollm()))
    logs = (json_lines(path) for path in home.glob("calibration/*/*/records.jsonl"))
    stored = min(map(len, logs))  # the other stage, of 200 prompts, is complete
    assert 0 < stored < 120

    flags = ["-m", MODEL, "--max-tokens", 30]
    done = succeed("calibrate", INPUTS / "quiz.csv", *flags, "--json")
    counts = [int(count) for count in re.findall(r"(\d+) of 120\b", done.stderr)]
    assert (min(counts), max(counts)) == (stored, 120), done.stderr
    verdict = json.loads(done.stdout)
    check(verdict, shapes.VERDICT)
    assert verdict["check"]["answers"] > stored
    confidence = json_of("ask", KNOWN, *flags, "--seed", 1)["confidence"]
    check(confidence, shapes.CALIBRATED | {"profile": verdict["profile"]})
