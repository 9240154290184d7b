import re
from contextlib import closing
from dataclasses import replace

import pytest

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy, Query
from eagle_tui.answering.summarising import Summarising
from eagle_tui.claims.whole_document import asks_about_the_whole
from eagle_tui.errors import CancelledError
from eagle_tui.messages import Attachment, from_assistant, from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import on_disk
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import Job
from tests.support.asking import request

ASKED = "Summarise it in two sentences."


def report(days):
    lines = (f"On day {n} the invented ship Petrel sailed {100 + n} miles." for n in range(days))
    return Attachment("voyage.txt", "\n".join(lines))


@pytest.fixture
def assistant(smollm):
    model = on_disk(parse_reference(str(smollm())))
    with closing(Assistant(model, EngineSettings(window=512))) as opened:
        yield opened


def run(assistant, *messages, stop_at=None, **changes):
    parts = []

    def note(event):
        if isinstance(event, Summarising):
            parts.append((event.part, event.parts))

    asked = replace(request("?", max_tokens=8), messages=messages, **changes)
    job = Job(note, lambda: len(parts) == stop_at)
    return assistant.run(Query(asked, Policy(check=True)), job), parts


def test_every_part_is_read_once_and_the_answer_gets_no_number(assistant, monkeypatch):
    file, read, answer = report(40), [], assistant.engine.run

    def recording(asked, job):
        read.extend(each.text for each in asked.question.files if not asked.scoring.enabled)
        return answer(asked, job)

    monkeypatch.setattr(assistant.engine, "run", recording)
    with pytest.raises(CancelledError):
        run(assistant, from_user(file, ASKED), stop_at=2)
    del read[1]
    result, parts = run(assistant, from_user(file, ASKED), prefill="On day 39 it sailed 139 miles.")
    assert "".join(read) == file.text
    assert parts == [(n, len(read)) for n in range(2, len(read) + 1)]
    assert result.best.confidence.reason_code == "from_notes"
    assert "all of voyage.txt" in result.notices[0]
    assert result.best.confidence.probability is None
    # The check has the file itself, and not the notes.
    assert result.checks_of(result.best)[0].source.location == "line 40"

    chat = from_user(file, ASKED), from_assistant("A voyage.")
    again, parts = run(assistant, *chat, from_user("Now give me the main points."))
    assert (parts, again.notices[0]) == ([], result.notices[0])
    detail, parts = run(assistant, *chat, from_user("How far did it sail on day 30?"))
    assert (parts, "130 miles" in detail.winner.context[-1].content) == ([], True)


def test_past_the_limit_it_says_which_part_it_read(assistant, monkeypatch):
    monkeypatch.setattr("eagle_tui.answering.summarising.MOST_PARTS", 2)
    file, short = report(400), Attachment("crew.txt", "The invented cook is Ada.")
    result, parts = run(assistant, from_user(file, short, ASKED))
    said = re.search(r"only the first (\d+)% of voyage.txt, as far as “…(.*)”", result.notices[0])
    flat = file.text.replace("\n", " ")
    assert int(said[1]) == 100 * (flat.index(said[2]) + len(said[2]) + 1) // len(flat)
    assert "only a part" in result.best.confidence.reason
    assert (len(parts), "crew.txt" in result.notices[0]) == (2, False)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("Summarise @report.pdf in two sentences", True),
        ("tl;dr please", True),
        ("What is this about?", True),
        ("Give me the main points of the annual report, in about 50 words.", True),
        ("Sum up the voyage", True),
        ("Summarise chapter 3.", False),
        ("Summarise the refund policy in @report.pdf", False),
        ("What does it say about pets?", False),
        ("Who wrote the summary?", False),
    ],
)
def test_which_questions_are_about_the_whole(asked, expected):
    assert asks_about_the_whole(asked, ["voyage.txt"]) == expected
