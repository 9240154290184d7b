"""The release's eval runs, and a calibration that it began."""

import json
import re

import pytest

from tests.release.matching import check
from tests.release.second import shapes
from tests.release.second.stored import (
    INPUTS,
    ORIGIN,
    expected,
    furnish,
    furnish_library,
    furnish_profile,
    unpack,
)
from tests.release.shapes import NUMBER
from tests.release.stored import INPUTS as FIRST_INPUTS
from tests.release.stored import MODEL, json_lines, json_of, succeed

FLAGS = ["-m", MODEL, "--max-tokens", 30]
RUNS = {
    "kinds": [INPUTS / "kinds.jsonl", INPUTS / "nations.csv", *FLAGS, "--no-self-rating"],
    "best_of": [INPUTS / "rerolled.jsonl", *FLAGS, "--best-of", 5],
    "looked_up": [INPUTS / "household.jsonl", *FLAGS, "--look-up", "always"],
}
PROGRESS = re.compile(r"^(\d+) of (\d+) ", re.MULTILINE)
STORED = 86  # of the 100 answers of the stopped calibration


@pytest.fixture
def runs(tmp_path):
    return unpack("runs", tmp_path / "runs")


def by_id(run):
    return {record["id"]: record for record in json_lines(run / "records.jsonl")}


def promised(record):
    """Where the release gave no probability, a later one may. It may also find other facts."""
    record = record | {"signals": str, "facts": list}
    for sample in (record, *record.get("candidates", ())):
        if sample["scores"]["meter"] is None:
            sample["reason_code"] = str | None
            sample["scores"] = sample["scores"] | {"meter": NUMBER | None}
            sample.pop("recognised_kind", None)
    return record


def check_records(run, stored):
    records = by_id(run)
    assert records.keys() == stored.keys()
    for name, record in stored.items():
        check(records[name], promised(record), name)
        facts = {str(fact["start"]): fact for fact in records[name]["facts"]}
        rated = {str(fact["start"]): fact for fact in record["facts"] if fact["probability"]}
        check(facts, rated, f"{name}.facts")


@pytest.mark.parametrize("name", ["kinds", "best_of"])
def test_a_run_is_read_to_the_same_probabilities_without_the_model(home, runs, name):
    furnish_profile(furnish(home), "full")
    stored = by_id(run := runs / name)
    summary = json_of("eval", *RUNS[name], "--out", run)
    check_records(run, stored)
    check(summary, shapes.SUMMARY | {"profile": expected("full.json")["profile"]})


def test_a_run_gets_the_quick_profiles_probabilities(home, runs):
    furnish_profile(furnish(home), "quick")
    succeed("eval", *RUNS["kinds"], "--out", runs / "kinds")
    shown = {name: record["scores"]["meter"] for name, record in by_id(runs / "kinds").items()}
    check(shown, expected("quick_probabilities.json"))


def test_a_run_with_look_ups_asks_again_only_where_a_passage_has_changed(home, smollm, runs):
    furnish_profile(furnish(home, weights=smollm()), "full")
    beside, run = furnish_library(home).parent, runs / "looked_up"
    for path in run.rglob("records.jsonl"):
        path.write_bytes(path.read_bytes().replace(ORIGIN.encode(), beside.as_posix().encode()))
    unaided, stored = by_id(run / "unaided"), by_id(run)

    done = succeed("eval", *RUNS["looked_up"], "--out", run)
    check_records(run / "unaided", unaided)
    records = by_id(run)
    if all(records[name]["sources"] == stored[name]["sources"] for name in stored):
        assert not PROGRESS.search(done.stderr), done.stderr
    for name, record in stored.items():
        if records[name]["sources"] == record["sources"]:
            check(records[name], promised(record), name)
        else:
            assert record["sources"][0]["path"] == records[name]["sources"][0]["path"]


def test_a_stopped_calibration_goes_on_where_it_was(home, smollm):
    unpack("stopped_calibration", furnish(home, weights=smollm()))
    done = succeed("calibrate", FIRST_INPUTS / "quiz.csv", "--quick", *FLAGS, "--json")
    counts = [int(count) for count, total in PROGRESS.findall(done.stderr) if total == "100"]
    assert (min(counts), max(counts)) == (STORED, 100), done.stderr
    verdict = json.loads(done.stdout)
    check(verdict, shapes.VERDICT)
    assert verdict["check"]["answers"] > 100 - STORED
