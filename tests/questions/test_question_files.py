import csv
import io
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eagle_tui.errors import EagleError
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions

ROWS = [
    ['Who said; "veni, vidi"?', "Caesar"],
    ["Two lines,\nwith | and\ttab?", "Zürich"],
]


@pytest.fixture
def read(tmp_path):
    def questions(content, name="q.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_questions([tmp_path / name])

    return questions


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    separator=st.sampled_from(",;\t|"),
    header=st.sampled_from([["question", "answer"], ["QUESTION ", " Correct Answer"]]),
    above=st.sampled_from([[], [["My quiz, 2026"], []], [["Questions", "Answers"], ["", ""]]]),
    gap=st.sampled_from([[], [[]], [["", ""]]]),
    ending=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    margin=st.sampled_from([[], [""]]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    read, separator, header, above, gap, ending, mark, margin
):
    text = io.StringIO()
    rows = [*above, header, *gap, ROWS[0], *gap, ROWS[1], *gap]
    writer = csv.writer(text, delimiter=separator, lineterminator=ending)
    writer.writerows(margin + row + margin for row in rows)
    expected = [Question(f"q-{n}", q, (a,)) for n, (q, a) in enumerate(ROWS)]
    assert read(mark + text.getvalue()) == expected


def test_an_accent_saved_apart_from_its_letter_is_joined(read):
    assert read("question,answer\nE\u0301mile?,Zu\u0308rich\n") == [
        Question("q-0", "\xc9mile?", ("Z\xfcrich",))
    ]


ARC = {"stem": "Q", "choices": [{"text": "x", "label": "1"}, {"text": "y", "label": "2"}]}
TRIVIA = {"QuestionId": "t", "Question": "Q", "Answer": {"Value": "x", "Aliases": ["y", "x"]}}


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("q.jsonl", {"id": 7, "question": "Q", "answers": ["x", "y"]}, ("7", "Q", ("x", "y"))),
        ("q.jsonl", {"question": "Q", "answer": ["x"]}, ("q-0", "Q", ("x",))),
        ("q.txt", {"Question": "Q", "Answer": 0}, ("q-0", "Q", ("0",))),
        ("q.json", [{"question": "Q", "answer": "x"}], ("q-0", "Q", ("x",))),
        ("q.json", {"Data": [TRIVIA], "Version": 1}, ("t", "Q", ("x", "y"))),
        ("q.jsonl", {"question": "Q", "answer": "So 2.\n#### 1,000"}, ("q-0", "Q", ("1000",))),
        ("q.jsonl", {"id": "a", "question": ARC, "answerKey": "2"}, ("a", "Q", ("B",), ("x", "y"))),
        (
            "q.jsonl",
            {"question": "Q", "choices": ["1", "0"], "answer": 1},
            ("q-0", "Q", ("B",), ("1", "0")),
        ),
        ("q.csv", '"Q, r",w,x,y,z,D\n', ("q-0", "Q, r", ("D",), ("w", "x", "y", "z"))),
        ("q.csv", "Q, r\t['x', \"y's\"]\n", ("q-0", "Q, r", ("x", "y's"))),
        ("q.csv", "id,question,A,B,answer\nk,Q,x,y,y\n", ("k", "Q", ("B",), ("x", "y"))),
        ("q.csv", "question,answer\nQ\xa0r,x\n", ("q-0", "Q r", ("x",))),
        ("q.csv", "question,answer,answer\nQ,x,y\n", ("q-0", "Q", ("x", "y"))),
    ],
)
def test_each_format(read, name, content, expected):
    text = content if isinstance(content, str) else json.dumps(content)
    assert read(text, name) == [Question(*expected)]


GOOD = '{"id": "a", "question": "Q", "answer": "x"}\n'


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("q.jsonl", GOOD + '\n{"question": "Q"}', "line 3: the answer is missing"),
        ("q.jsonl", GOOD + '{"question": "Q", \n' + GOOD, "line 2: the JSON"),
        ("q.jsonl", GOOD + "7", "line 2: this is not an object"),
        ("q.jsonl", GOOD + GOOD, "line 2: the id 'a' is already used at"),
        ("q.jsonl", '{"question": ["Q"], "answer": "x"}', "the question must be text"),
        ("q.jsonl", '{"question": "Q", "prompt": "R", "answer": "x"}', "two fields give"),
        ("q.jsonl", '{"question": "Q", "choices": ["x", "y"], "answer": "C"}', "one of A to B"),
        ("q.jsonl", '{"question": "Q", "choices": ["x", ""], "answer": "A"}', "a choice is empty"),
        ("q.json", '[{"question": "Q", "answer": "x"}, {}]', "item 2 of the list at line 1"),
        pytest.param("q.json", "[" * 100_000, "line 1: the JSON", id="deep"),
        ("q.csv", 'title\nquestion,answer\n"Q\nQ",x\n,y\n', "line 5: the question is missing"),
        ("q.csv", "question,answer\nWho, then?,x\n", "line 2: there are more cells"),
        ("q.csv", 'question,answer\n"Q,x\nR,y\n', "line 2: unexpected end of data"),
        ("q.csv", "question,answer\nQ,['it's']\n", "line 2: the list"),
        ("q.csv", "question,A,B,C,answer\nQ,x,,z,B\n", "line 2: a choice is empty"),
        ("q.csv", "Q,x\nR,y\n", "there is no header"),
        ("q.csv", "question,answer\n\n", "holds no questions"),
        ("q.csv", "", "holds no questions"),
        ("q.csv", "question,answer\nQ,é".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_fault_is_named_by_file_and_line(read, name, content, fault):
    with pytest.raises(EagleError, match=f"{name}.*{re.escape(fault)}"):
        read(content, name)
