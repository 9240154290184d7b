import csv
import io
import json
import re
from string import ascii_uppercase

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
        ("q.csv", b"question,answer\nQ,\0\0\1", "is not text"),
    ],
)
def test_a_fault_is_named_by_file_and_line(read, name, content, fault):
    with pytest.raises(EagleError, match=f"{name}.*{re.escape(fault)}"):
        read(content, name)


@pytest.mark.parametrize("count", [9, 10, 17, 26])
@pytest.mark.parametrize("title", ["{}", "Option {}"])
def test_choice_columns_go_up_to_z(read, count, title):
    letters = ascii_uppercase[:count]
    texts = tuple(f"text {letter}" for letter in letters)
    header = ",".join(title.format(letter) for letter in letters)
    table = f"question,{header},answer\nWhich?,{','.join(texts)},{letters[-1]}\n"
    assert read(table) == [Question("q-0", "Which?", (letters[-1],), texts)]


def jsonl(**record):
    return json.dumps(record)


@pytest.mark.parametrize(
    ("content", "answers", "choices"),
    [
        ("Q,A\nWhat?,x\nQ,A\n", ("x",), ()),
        ("```csv\nquestion,answer\nWhat?,x\n```\n", ("x",), ()),
        ("Q,A,B,answer\nWhat?,x,y,B\n", ("B",), ("x", "y")),
        ("question,B,A,answer\nWhat?,y,x,A\n", ("A",), ("x", "y")),
        ("question,F,G,H,J,answer\nWhat?,w,x,y,z,J\n", ("D",), tuple("wxyz")),
        ("question,A,B,N,answer\nWhat?,x,y,12,A\n", ("A",), ("x", "y")),
        ("question,answer,x,y,input,solution,__expected\nWhat?,x,1,2,i,s,regex:.\n", ("x",), ()),
        ("question,answer,notes\nWhat?,x," + "n" * 140_000, ("x",), ()),
        (jsonl(question="What?", problem="P", input="I", answer="x", expected="y"), ("x",), ()),
        (jsonl(question="What?", choices={"1": "x", "2": "y"}, answer="2"), ("B",), ("x", "y")),
        (jsonl(input="What?", target=["x", "y"]), ("x", "y"), ()),
        (jsonl(input=[{"role": "user", "content": "What?"}], target="x"), ("x",), ()),
        ('input,choices,target\nWhat?,"x, y",B\n', ("B",), ("x", "y")),
        (jsonl(problem="What?", solution=r"\boxed{3}", answer="4"), ("4",), ()),
        (jsonl(problem="What?", solution=r"\boxed{1}, \boxed{\frac{1}{2}}"), (r"\frac{1}{2}",), ()),
        (jsonl(problem="What?", solution=r"So $\boxed 2$."), ("2",), ()),
        ("question,__expected\nWhat?,note: x\n", ("note: x",), ()),
        ("question,__expected1,__expected2\nWhat?,,contains: x\n", ("x",), ()),
        ('question,__expected\nWhat?,"icontains-any: x, ""y, z"""\n', ("x", "y, z"), ()),
    ],
    ids=lambda value: str(value)[:40],
)
def test_other_names_and_layouts(read, content, answers, choices):
    assert read(content, "q.txt") == [Question("q-0", "What?", answers, choices)]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ('{"question": "Q", "answer": NaN}', "line 1: the answer is NaN"),
        ('{"question": "Q", "answer": ["x", -Infinity]}', "the answer is Infinity"),
        ('{"question": NaN, "answer": "x"}', "the question is NaN"),
        ('{"question": "Q", "answer": ' + "9" * 140_000 + "}", "limit of 100,000"),
        ("question,answer\nQ," + "x" * 140_000, "line 2: the answer is over the limit of 100,000"),
        ("question,answer\nQ,\"['x', 0x" + "f" * 9000 + ", 'y']\"", "line 2: the list"),
        (jsonl(text="Q", gold="x"), "Found: 'text', 'gold'. Accepted for the question: question"),
        ("My quiz\nFrage;Antwort\nQ;x\n", "Found: 'Frage', 'Antwort'. Accepted"),
        ("question,A,B\nQ,x,y\n", "there is no header"),
        ("question,A,B,Option A,answer\nQ,x,y,z,A\n", "line 1: two columns are the choice A"),
        (jsonl(problem="Q", solution="It is 4."), r"has no \boxed{} result"),
        (jsonl(input=[{"role": "system", "content": "S"}], target="x"), "one message"),
        ("question,__expected\nQ,llm-rubric: is kind\n", "promptfoo's 'llm-rubric' assertion"),
        ("question,__expected\nQ,not-contains: x\n", "'not-contains'"),
        ("question,__expected\nQ,contains-all: x\n", "'contains-all'"),
        ("question,__expected\nQ,similar(0.8):x\n", "'similar'"),
        ("question,__expected\nQ,is-json\n", "'is-json'"),
        ("question,__expected1,__expected2\nQ,x,y\n", "several assertions"),
    ],
    ids=lambda value: value[:40],
)
def test_a_refusal_names_its_true_cause(read, content, fault):
    with pytest.raises(EagleError, match=re.escape(fault)):
        read(content, "q.txt")


def test_an_answer_to_be_scored_may_be_empty_but_must_have_its_field(tmp_path):
    (path := tmp_path / "q.jsonl").write_text(jsonl(question="Q", answer=None))
    assert read_questions([path], verbatim=True) == [Question("q-0", "Q", ())]
    path.write_text(jsonl(question="Q", reply="x"))
    with pytest.raises(EagleError, match="the answer is missing"):
        read_questions([path], verbatim=True)
