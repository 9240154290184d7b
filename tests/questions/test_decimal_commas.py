import pytest

from eagle_tui.errors import EagleError
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question_files import read_questions


@pytest.fixture
def read(tmp_path):
    def questions(text, **options):
        (path := tmp_path / "peaks.csv").write_text(text, "utf-8")
        return read_questions([path], **options)

    return questions


@pytest.mark.parametrize("separator", ";\t,")
@pytest.mark.parametrize(
    ("cell", "right", "wrong"),
    [
        ("2,5", ["2.5", "It is 2,5.", "2.50"], ["25", "5", "2"]),
        ("1.000", ["1000", "1,000", "Es sind 1.000."], ["1", "100"]),
        ("-1.234,5 €", ["-1234.5", "-1,234.50 euros"], ["1234.5"]),
        ("1,250", ["1.25"], ["1250"]),
        ("2,5 kg", ["2.5 kg", "2,5 kg"], ["5 kg"]),
        ("14.10.2027", ["On 14.10.2027"], ["14"]),
    ],
)
def test_answers_are_read_as_the_file_writes_numbers(read, separator, cell, right, wrong):
    rows = ("question", "answer"), ("Half of one?", '"0,5"'), ("How much?", f'"{cell}"')
    question = read("\n".join(map(separator.join, rows)))[1]
    assert [each for each in right + wrong if is_correct(question, each)] == right


@pytest.mark.parametrize("others", ["", "A?;2,5\nB?;2.5\n"])
def test_a_number_that_could_be_either_is_refused_by_its_line(read, others):
    with pytest.raises(EagleError, match=r"line 2: .* whether 1\.000 has decimals or thousands"):
        read(f"question;answer\nQ?;1.000\n{others}")


@pytest.mark.parametrize(
    "text", ["question,answer\nQ?,1.000", "question;answer\nQ?;1.000\nR?;2.5"], ids=["csv", "shown"]
)
def test_a_file_with_decimal_points_is_left_as_it_is(read, text):
    assert read(text)[0].answers == ("1.000",)


def test_a_sum_is_still_a_sum_and_an_answer_to_score_keeps_its_text(read):
    text = "question;answer\nWhat is 5 / 2, for 2 people?;2,5"
    assert (read(text)[0].label, read(text, verbatim=True)[0].answers) == ("sums", ("2,5",))


def test_a_table_of_things_is_read_in_the_same_way(read):
    assert read("name;height;slope\nInvented Peak;2.962;12,5")[0].answers == ("2962", "12.5")
