import json

import pytest

from tests.support.shell import eagle

PAIRS = [
    ("Capital of France?", "Paris."),
    ("2 + 2?", "Steps, first\n#### 1,004"),
    ("List?", "['a']"),
]


def scored(path, model, *flags):
    done = eagle("score", path, "-m", model, "--json", *flags)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def test_a_file_gets_the_scores_that_its_pairs_get_alone(tiny_model, tmp_path):
    path, pairs = tmp_path / "pairs.jsonl", PAIRS * 7
    path.write_text("\n".join(json.dumps({"question": q, "answer": a}) for q, a in pairs))
    done, lines = scored(path, tiny_model)
    assert [(line["question"], line["answer"]) for line in lines] == pairs
    assert {line["confidence"]["reason_code"] for line in lines} == {"foreign_answer"}
    assert "self-ratings, not probabilities" in done.stderr
    assert (done.returncode, "21 of 21 scored" in done.stderr) == (0, True)
    for (question, answer), line in zip(PAIRS, lines[-3:], strict=True):
        alone = eagle(
            "score", "--question", question, "--answer", answer, "-m", tiny_model, "--json"
        )
        score = json.loads(alone.stdout)["confidence"]["eagle"]["score"]
        assert line["confidence"]["eagle"]["score"] == pytest.approx(score, abs=0.02)


def test_a_spreadsheets_csv_is_read_and_a_pair_too_long_stops_no_other(tiny_model, tmp_path):
    path = tmp_path / "pairs.csv"
    rows = [
        "My pairs",
        "",
        "ID;Question;ANSWER",
        f"a;Long?;{'word ' * 999}",
        ";;",
        "b\x1b[2J;Hm?;Yes",
    ]
    path.write_text("\r\n".join(rows), "utf-8-sig")
    done = eagle("score", path, "-m", tiny_model)
    too_long, short = done.stdout.splitlines()
    assert too_long.startswith("no score: The question with its answer is too long")
    assert "self-rating" in short
    assert short.endswith("b␛[2J")
    assert (done.returncode, "1 of 2 got no score" in done.stderr) == (1, True)


@pytest.mark.parametrize("answers", [["", "Yes", " ", "No", ""], [""]])
def test_an_empty_answer_stops_no_other(tiny_model, tmp_path, answers):
    path = tmp_path / "pairs.csv"
    path.write_text("question,answer\n" + "".join(f"Well?,{answer}\n" for answer in answers))
    done, lines = scored(path, tiny_model)
    assert [(line["answer"], line["confidence"]["reason_code"]) for line in lines] == [
        (answer.strip(), "foreign_answer" if answer.strip() else "no_answer") for answer in answers
    ]
    assert done.returncode == 0


def test_a_fault_is_named_by_line_before_any_model_is_looked_for(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("question,answer\nQ,A\n,A\n")
    assert f"{path}, line 3: the question is missing" in eagle("score", path).stderr
    assert eagle("score", path, "--question", "Q").returncode == 2
