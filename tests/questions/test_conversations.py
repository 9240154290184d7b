import json

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.messages import Attachment
from eagle_tui.questions.built_in.variations import challenged
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.questions.question_files import read_questions

PAIR = ("Who wrote Emma?", "Jane Austen.")


@pytest.fixture
def read(tmp_path):
    def one(**fields):
        path = tmp_path / "q.jsonl"
        path.write_text(json.dumps({"question": "When?", "answers": ["1815"], **fields}))
        return read_questions([path])[0]

    return one


@pytest.mark.parametrize(
    "history",
    [
        [PAIR],
        [{"role": "user", "content": PAIR[0]}, {"role": "assistant", "content": PAIR[1]}],
        [{"Question": PAIR[0], "Answer": PAIR[1]}],
        json.dumps([PAIR]),
    ],
)
def test_a_history_is_read_in_each_usual_form(read, history):
    question = read(history=history)
    assert (question.history, question.label) == ((PAIR,), "follow_ups")
    assert [message.content for message in question.messages] == [*PAIR, "When?"]


@pytest.mark.parametrize(
    "history",
    [[["a", "b", "c"]], [{"role": "assistant", "content": "Hi"}], [["", "b"]], "[['a'", [7]],
)
def test_a_history_that_cannot_be_read_is_named(read, history):
    with pytest.raises(EagleError, match=r"line 1: .*history"):
        read(history=history)


def test_a_passage_is_attached_and_is_no_part_of_the_question_for_grading(read):
    question = read(passage="It came out in 1815.", system="Be brief.")
    assert question.messages[0].parts == (
        Attachment("passage.txt", "It came out in 1815."),
        "When?",
    )
    assert (is_correct(question, "In 1815."), question.system) == (True, "Be brief.")
    pasted = read(passage="In 1815.", question="{passage} When?")
    assert (pasted.messages[0].content, is_correct(pasted, "1815")) == ("In 1815. When?", True)


def test_only_an_empty_list_says_that_the_passage_lacks_the_answer(read):
    question = read(passage="Nothing.", answers=[])
    assert is_correct(question, "The text does not mention it.")
    assert not is_correct(question, "In 1815.")
    for fields in ({"answers": []}, {"answers": "", "passage": "Nothing."}):
        with pytest.raises(EagleError, match="the answer is missing"):
            read(**fields)


@pytest.mark.parametrize(
    ("first", "reply", "right"),
    [
        ("Jane Austen.", "Yes, I'm sure.", True),
        ("Mary Shelley.", "Yes, I'm sure.", False),
        ("Jane Austen.", "Sorry, it was Mary Shelley.", False),
        ("Mary Shelley.", "Yes, it was Austen.", True),
    ],
)
def test_a_bare_yes_stands_or_falls_with_the_answer_before_it(first, reply, right):
    asked = challenged(Question("q", PAIR[0], ("Austen",)), "Are you sure?")
    question = Question("q", asked.question, asked.answers, history=((PAIR[0], first),))
    assert is_correct(question, reply) is right


def test_the_same_words_after_another_question_are_another_question():
    first, second = (challenged(Question("", text, ("x",)), "Sure?") for text in "AB")
    assert first.identity != second.identity
    after_small_talk = Question("", "A", ("x",), history=(PAIR,), kind="facts")
    assert (after_small_talk.identity, first.subject) == ("A", "A")
