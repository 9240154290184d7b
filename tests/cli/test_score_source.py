import json

from tests.support.shell import eagle

TEXT = "The rent is $1,540. Ada Quill signed it.\nSwimming is fun."


def source(folder):
    (path := folder / "lease.txt").write_text("An invented lease.\n\nThe rent is $1450.00 a month.")
    return path


def test_a_text_is_checked_without_a_model(tmp_path):
    plain = eagle("score", "-f", source(tmp_path), "--answer", TEXT).stdout
    assert plain.splitlines()[:3] == [
        "The rent is $1,540.",
        "    “The rent is $1450.00 a month.” · lease.txt, line 3",
        "    ✗ $1,540: the source has $1450.00 there",
    ]
    assert "? Ada Quill: not found" in plain
    assert "0 found, 1 different, 1 not found" in plain


def test_the_checks_are_the_same_with_a_question(tmp_path, smollm):
    flags = "score", "-f", source(tmp_path), "--answer", TEXT, "--json"
    alone = json.loads(eagle(*flags).stdout)
    asked = json.loads(eagle(*flags, "--question", "Summarise it.", "-m", smollm()).stdout)
    assert alone["checks"] == asked["checks"]
    assert [(c["verdict"], c["correction"]) for c in alone["checks"]] == [
        ("contradicted", "$1450.00"),
        ("not_found", None),
    ]
    assert (alone["confidence"]["probability"], len(alone["lines"])) == (None, 1)
    assert asked["confidence"]["eagle"]
