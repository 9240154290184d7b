import json

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.questions.labelling import labels_of
from eagle_tui.questions.question import Attribute
from eagle_tui.questions.question_files import read_questions

ROWS = [
    {"name": "Jaws", "year": 1975, "directed_by": ["Steven Spielberg"]},
    {"name": "Fargo", "year": 1996, "directed_by": ["Joel Coen", "Ethan Coen"]},
]
LANDS = frozenset(["Peru", "Chile"])
YEAR, BORN, DIED = (Attribute(n, ("1975",)) for n in ("year", "year of birth", "year of death"))
DIRECTOR = Attribute("director", ("Steven Spielberg",))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "films.csv",
            "name,year,directed_by\nJaws,1975,Steven Spielberg\nFargo,1996,Joel Coen|Ethan Coen",
        ),
        (
            "Films.csv",
            "\ufeffMy films\r\n\r\nName;Year;Directed by;\r\nJaws;1975;Steven Spielberg;\r\n;;\r\n"
            "Fargo; 1996.0 ;Joel Coen | Ethan Coen\r\n",
        ),
    ],
)
def test_a_table_reads_the_same_in_any_form(tmp_path, name, text):
    (clean := tmp_path / "films.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    (saved := tmp_path / name).write_bytes(text.encode())
    expected, questions = read_questions([clean]), read_questions([saved])
    assert [(q.question, q.attributes) for q in questions] == [
        (q.question, q.attributes) for q in expected
    ]
    assert all(word in questions[0].question for word in ("the film", "Jaws", "year, directed by"))
    assert questions[1].attributes[1].values == ("Joel Coen", "Ethan Coen")


@pytest.mark.parametrize(
    "row", ['{"name": "Up"}', '{"year": 2009}', '"Up"', '{"name": "Up", "a": {}}']
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row):
    (path := tmp_path / "films.jsonl").write_text(f"{json.dumps(ROWS[0])}\n{row}")
    with pytest.raises(EagleError, match="line 2"):
        read_questions([path])


@pytest.mark.parametrize(
    ("attributes", "answer", "labels"),
    [
        ([YEAR, DIRECTOR], "A 1975 film directed by Spielberg.", {"1975": True, "Spielberg": True}),
        (
            [YEAR, DIRECTOR],
            "Directed by Ron Howard. The year: 1977",
            {"1977": False, "Ron Howard": False},
        ),
        ([DIRECTOR], "Its director is Anne Spielberg.", {"Anne Spielberg": False}),
        ([DIRECTOR], "Directed by the American filmmaker Ron Howard.", {"Ron Howard": False}),
        ([DIRECTOR], "It stars Roy Scheider.", {}),
        ([YEAR], "Set in 1916, it came out in 1975.", {}),
        ([BORN, DIED], "She died in 1975, and was born in 1901.", {"1901": False, "1975": True}),
        ([Attribute("country", ("Peru",), LANDS)], "It lies in Chile.", {"Chile": False}),
        ([Attribute("number of floors", ("102",))], "It has 77 floors.", {"77": False}),
        ([Attribute("symbol", ("In",))], "In short, its symbol is Id.", {"Id": False}),
    ],
)
def test_a_match_is_right_another_value_wrong_and_the_unclear_left_out(attributes, answer, labels):
    found = labels_of("Tell me about Jaws.", attributes, answer)
    assert {answer[label.start : label.end]: label.correct for label in found} == labels
