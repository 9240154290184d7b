"""Files first, with the real helpers. The household is invented."""

import json
from dataclasses import replace

import pytest

from eagle_tui.answering.query import Policy, Query
from eagle_tui.answering.wording import lines_under
from eagle_tui.claims.asking import asks_for_a_detail, standalone
from eagle_tui.confidence.bands import ValidatedKind
from eagle_tui.confidence.linear import Predictor, Weight
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.grounded import GroundedRecords
from eagle_tui.engine.protocol import Delta
from eagle_tui.library.retrieval import find_passages
from eagle_tui.library.store import Library
from eagle_tui.messages import from_assistant, from_user
from eagle_tui.system.jobs import Job
from tests.support.asking import request
from tests.support.piloting import running
from tests.support.playing import play
from tests.support.profiles import CHECK, of_kind, profile_by_kind
from tests.support.serving import serving
from tests.support.shell import eagle

QUOTE = "# Roof quotation\nDate: {} 2026\n\nWe will strip and retile the whole roof for ${}.\n"
FILES = {
    "lease.md": "# Tenancy agreement\nThe monthly rent is $1,450, payable on the first day.\n",
    "roof.md": QUOTE.format("2 March", "14,200"),
    "roof (1).md": QUOTE.format("9 May", "15,350"),
    "trip.eml": (
        "From: band@example.com\nSubject: Re: band trip\nDate: Tue, 10 Nov 2026 09:00:00 +0000\n\n"
        "Correction: the band trip costs $487 for each student.\n\n"
        "On Mon, 2 Nov 2026, band@example.com wrote:\n"
        "> The band trip costs $435 for each student.\n"
    ),
    "phones.csv": "Name,Role,Phone\n"
    + "".join(
        f"{name},{role},555-01{n}0\n"
        for n, (name, role) in enumerate(
            zip("ABCDEF", ["dentist", "vet", "plumber", "school", "bank", "garage"], strict=True)
        )
    ),
}
RENT = "How much is my rent?"
BY_BELIEF = ValidatedKind(
    Predictor(0.0, (Weight("belief", 6.0, 0.0, 0.5, 1.0),)), CHECK, None, (0, 1), (0, 1, 2, 3, 4)
)
RECORDS = dict.fromkeys(("checked_by_reader", "written_by_reader"), BY_BELIEF)
PROFILE = profile_by_kind(grounded=GroundedRecords(1, 0.3, RECORDS))


@pytest.fixture(autouse=True)
def library(with_helpers, tmp_path):
    (folder := tmp_path / "files").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    Library().add([folder], Job())


def answered(question, *answers, history=(), profile=PROFILE):
    """Also the model's requests, and the text that a front end would have been sent."""
    events, asked = [], request(question, history=history)
    finding = find_passages(asked.messages, Job())
    query, rounds = (
        Query(asked, Policy("unsure", check=True)),
        [[of_kind("facts", a)] for a in answers],
    )
    result, requests = play(query, Meter(profile), *rounds, finding=finding, job=Job(events.append))
    return result, requests, "".join(each.answer for each in events if isinstance(each, Delta))


def test_the_files_are_answered_from_at_once_and_the_reader_confirms():
    result, (asked,), _ = answered(RENT, "Your rent is $1,450.")
    assert [each.name for each in asked.question.files] == ["lease.md"]
    assert (len(result.attempts), result.best.confidence.kind) == (1, "documents")
    assert result.best.confidence.probability > 0.65
    (found,) = [each for each in result.best.evidence if each.check == "reader"]
    assert (found.verdict, result.best.answer[found.start : found.end]) == ("confirmed", "$1,450")
    assert "The monthly rent is $1,450" in lines_under(result.best, result.winner.sources, "F12")[0]


def test_the_readers_own_answer_wins_if_it_is_the_likelier():
    result, _, sent = answered(RENT, "Your rent is $900.")
    assert (result.best.author, result.best.answer) == ("reader", "$1,450")
    assert (result.other.candidate.answer, sent) == (
        "Your rent is $900.",
        "\n\nA second reading gives: $1,450",
    )


def test_without_a_record_the_readers_answer_is_only_shown():
    result, _, _ = answered(RENT, "Your rent is $900.", profile=profile_by_kind())
    assert (result.best.author, result.attempts[1].candidate.confidence.probability) == (
        "model",
        None,
    )
    assert "A second reading gives “$1,450”" in lines_under(result.best, result.winner.sources)[-1]


@pytest.mark.parametrize(
    ("question", "guess", "nearest"),
    [
        ("What is the PIN of my bike lock?", "Your PIN is 1234.", ""),
        (
            "What is my landlord's name on the tenancy?",
            "It is Smith.",
            " The nearest is: lease.md.",
        ),
        (
            "What is my landlord's name on the tenancy?",
            "It does not say.",
            " The nearest is: lease.md.",
        ),
    ],
)
def test_what_the_files_lack_is_not_guessed(question, guess, nearest):
    result, _, sent = answered(question, guess)
    assert (result.best.author, result.best.confidence.reason_code) == (
        "library",
        "not_in_document",
    )
    assert sent == result.best.answer == f"I could not find that in your files.{nearest}"


def test_what_the_user_said_earlier_needs_no_file():
    history = [("My dog is called Biscuit.", "Noted.")]
    result, _, _ = answered("What is my dog's name?", "It is Biscuit.", history=history)
    assert (result.best.answer, result.best.grounds) == ("It is Biscuit.", None)


@pytest.mark.parametrize(
    ("question", "newer", "older", "where"),
    [
        ("How much is my roof quote?", "$15,350", "$14,200", "roof.md, 2026-03-02"),
        ("How much does the band trip cost?", "$487", "$435", "quoted from an earlier mail"),
    ],
)
def test_of_two_versions_the_model_gets_the_newer_and_both_are_shown(question, newer, older, where):
    result, (asked,), _ = answered(question, f"It is {newer}.")
    assert (newer in asked.question.content, older in asked.question.content) == (True, False)
    line = lines_under(result.best, result.winner.sources)[-1]
    assert line.startswith(f"Your files differ: “{newer}")
    assert older in line
    assert where in line


def test_a_table_is_given_as_its_likeliest_rows():
    (source, *_) = find_passages([from_user("what's our plumber's number")], Job()).sources
    assert "Name: C; Role: plumber; Phone: 555-0120." in source.as_read
    assert ("dentist" in source.text, "dentist" in source.as_read) == (True, False)


@pytest.mark.parametrize("question", ["What is the capital of Peru?", "Write a poem about rain."])
def test_a_general_question_is_left_alone(question):
    assert find_passages([from_user(question)], Job()).sources == ()


def test_a_sum_with_its_own_numbers_is_not_looked_up():
    query = Query(request("My rent is 1450, what is 10% of that?"), Policy("unsure"))
    finding = find_passages([from_user(RENT)], Job())
    result, _ = play(query, Meter(PROFILE), [of_kind("sums", "145")], finding=finding)
    assert result.winner.sources == ()


def test_a_follow_up_is_searched_with_the_question_before():
    chat = from_user(RENT), from_assistant("$1,450."), from_user("and when is it due?")
    assert find_passages(chat, Job()).sources[0].path.endswith("lease.md")
    assert standalone([RENT, "Who painted Guernica?"]) == "Who painted Guernica?"


def test_a_hot_answer_gets_no_number_from_a_record_of_cool_ones():
    answer = answered(RENT, "Your rent is $1,450.")[0].best
    assert PROFILE.grounded.record_for(answer) is BY_BELIEF
    assert PROFILE.grounded.record_for(replace(answer, temperature=1.0)) is None


@pytest.mark.parametrize(
    ("asked", "is_detail"),
    [
        ("wifi password", True),
        ("remind me of the garage code", True),
        ("Is my dog allowed?", False),
        ("My dog is called Biscuit.", False),
        ("Write to my landlord about when the rent is due", False),
        ("How do I bleed my radiators?", False),
    ],
)
def test_what_asks_for_a_detail(asked, is_detail):
    assert asks_for_a_detail(asked) == is_detail


def test_a_stream_places_its_checks_in_the_text_that_it_sent(smollm):
    with serving(smollm(), "--look-up", "unsure", "--check") as server:
        body = {"model": "eagle", "messages": [{"role": "user", "content": RENT}], "stream": True}
        chunks = list(server.client().chat.completions.create(**body, temperature=0, max_tokens=40))
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    (found,) = [each for each in chunks[-1].choices[0].checks if each["check"] == "reader"]
    assert "1,450" in text[found["start"] : found["end"]] + (found["correction"] or "")


async def test_the_chat_keeps_the_readers_answer_beside_the_models(smollm):
    async with running(smollm(), size=(110, 40), temperature=0.0, max_tokens=40) as chat:
        await chat.ask("How much is my roof quote?")
        await chat.sees("Your files differ")
        await chat.ask("What is the PIN of my bike lock?")
        authors = [[a.candidate.author for a in turn.answers] for turn in chat.turns]
    exported = json.loads(eagle("history", "export", "last", "--json").stdout)
    assert [each[0] for each in authors] == ["model", "model"]
    assert any(s["path"].endswith("roof (1).md") for s in exported["messages"][1]["sources"])
