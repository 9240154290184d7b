import json
from dataclasses import replace

import pytest

from eagle_tui.answering.trying_again import wants_look_up
from eagle_tui.confidence.result import Confidence
from eagle_tui.history.store import History
from eagle_tui.library.retrieval import Finding, find_passages, outdated_passages
from eagle_tui.library.store import Library
from eagle_tui.library.wording import NOTHING_FOUND
from eagle_tui.messages import Fact, from_assistant, from_user
from eagle_tui.system.jobs import Job
from tests.support.piloting import running
from tests.support.profiles import candidate
from tests.support.serving import serving
from tests.support.shell import eagle

QUESTION = "In which year was the Zorvath lighthouse built?"
NOTE = "The Zorvath lighthouse was built in 1837 by Ilse Brandvold."
WEAK, STRONG = Finding(), Finding(is_strong=True)


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "coast.md").write_text(f"# Lights\n{NOTE}")
    (folder / "people.md").write_text("Ilse Brandvold was born in Tromsø.")
    (folder / "others.md").write_text("Karl was born in Oslo, and was born to sail.")
    return folder


@pytest.fixture
def library(notes):
    Library().add([notes], Job())


def rated(probability, answer="Lima", **fields):
    return replace(candidate(answer), confidence=Confidence("calibrated", probability, **fields))


@pytest.mark.parametrize(
    ("first", "finding", "wanted"),
    [
        (rated(0.8), WEAK, False),
        (rated(0.8), STRONG, True),
        (rated(0.2), WEAK, True),
        (rated(None, "I don't know."), WEAK, True),
        (rated(0.8, facts=(Fact(0, 4, "Lima", 0.2, True),)), WEAK, True),
        (rated(None, reason_code="may_have_changed"), WEAK, True),
        (rated(None, reason_code="not_in_document"), WEAK, True),
        (rated(None, kind="fiction"), STRONG, False),
        (rated(0.2, kind="challenges"), STRONG, False),
    ],
)
def test_when_it_looks_up(first, finding, wanted):
    assert wants_look_up("unsure", first, finding) == wanted


def test_a_pronoun_finds_its_subject(library):
    chat = from_user("Who built it?"), from_assistant("It was Ilse Brandvold.")
    finding = find_passages([*chat, from_user("Where was she born?")], Job())
    assert "Tromsø" in finding.sources[0].text
    assert find_passages([from_user("Who painted Guernica?")], Job()).sources == ()


@pytest.mark.parametrize(
    ("said", "is_found"),
    [
        ("Are you sure?", False),
        ("Thanks!", False),
        ("Why?", False),
        ("Who is Karl?", True),
        ("do we have a letter", True),
    ],
)
def test_a_remark_without_a_subject_finds_nothing(notes, said, is_found):
    (notes / "letter.md").write_text("Why are you so sure? Thanks for the letter.")
    Library().add([notes], Job())
    assert bool(find_passages([from_user(said)], Job()).sources) == is_found


@pytest.mark.parametrize("change", ["none", "another part", "the passage", "deleted", "unplugged"])
def test_a_passage_is_outdated_once_its_file_no_longer_holds_it(library, notes, change):
    (source,) = find_passages([from_user(QUESTION)], Job()).sources
    file, other_part = notes / "coast.md", "# Tides\n" + "The tide turns twice a day. " * 60
    match change:
        case "another part":
            file.write_text(f"{file.read_text()}\n\n{other_part}")
        case "the passage":
            file.write_text(file.read_text().replace("1837", "1873"))
        case "deleted":
            file.unlink()
        case "unplugged":
            notes.rename(notes.parent.with_name(f"{notes.parent.name}-away"))
    is_outdated = change in ("the passage", "deleted")
    assert outdated_passages([source], Job()) == ({source} if is_outdated else set())


async def test_looking_up_again_answers_from_the_file_as_it_is_now(smollm, library, notes):
    async with running(smollm(), size=(100, 40), temperature=0.0, max_tokens=40) as chat:
        await chat.ask(QUESTION)
        assert "1837" in chat.shown[0].answer
        (notes / "coast.md").write_text(f"# Lights\n{NOTE.replace('1837', '1912')}")
        await chat.press("f10")
        await chat.sees("1912")
        await chat.sees("Text from coast.md has changed")


def test_ask_answers_from_the_library_and_names_the_source(smollm, library, notes):
    flags = ("-m", smollm(), "--temperature", 0, "--max-tokens", 40)
    result = json.loads(eagle("ask", QUESTION, "--json", *flags).stdout)
    assert ("1837" in result["answer"], "other" in result) == (True, False)
    source = {"path": str(notes / "coast.md"), "location": "Lights", "text": f"Lights\n{NOTE}"}
    assert [each | source for each in result["sources"]] == result["sources"] != []
    plain = eagle("ask", QUESTION, *flags)
    assert plain.stdout == f"{result['answer']}\n"
    assert "From your library: coast.md, Lights." in plain.stderr
    unrelated = eagle("ask", "Who painted Guernica?", "--look-up", "Always", *flags)
    assert NOTHING_FOUND in unrelated.stderr


def test_a_file_too_large_for_the_window_gives_the_passages_that_fit(smollm, tmp_path):
    filler = "The weather was fine, and nobody came.\n" * 500
    (log := tmp_path / "log.txt").write_text(f"{filler}\n{NOTE}\n\n{filler}")
    done = eagle("ask", QUESTION, "-f", log, "-m", smollm(), "--temperature", 0, "--window", 1024)
    assert "1837" in done.stdout
    assert "Too large for the window: log.txt" in done.stderr


def test_eval_records_the_answer_that_would_be_shown(smollm, library, tmp_path):
    (file := tmp_path / "q.jsonl").write_text(json.dumps({"question": QUESTION, "answer": 1837}))

    def record(out, *flags):
        flags = (*flags, "--no-self-rating", "--temperature", 0, "--max-tokens", 40)
        done = eagle("eval", file, "--out", tmp_path / out, "-m", smollm(), *flags)
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / out / "records.jsonl").read_text())

    plain, aided = record("plain"), record("aided", "--look-up", "unsure")
    assert (plain["correct"], plain["sources"]) == (False, [])
    assert (aided["correct"], aided["sources"][0]["location"]) == (True, "Lights")


@pytest.mark.parametrize("flags", [(), ("--look-up", "unsure")])
def test_the_server_reads_the_library_only_when_it_is_started_to(smollm, library, home, flags):
    (home / "settings.toml").write_text('look_up = "always"')
    with serving(smollm(), *flags) as server:
        messages = [{"role": "user", "content": QUESTION}]
        reply = server.client().chat.completions.create(
            model="eagle", messages=messages, temperature=0, max_tokens=40
        )
    assert ("1837" in reply.choices[0].message.content) == bool(flags)
    assert len(reply.choices[0].sources) == bool(flags)


async def test_the_chat_adds_a_folder_looks_up_and_shows_the_passage(smollm, notes):
    async with running(smollm(), size=(100, 40), temperature=0.0, max_tokens=40) as chat:
        await chat.command("library add")
        await chat.sees("It is empty")
        await chat.press("enter")
        await chat.sees("Type its path")
        await chat.send(str(notes))
        await chat.sees("3 files, 3 passages")
        await chat.press("escape")
        await chat.ask(QUESTION)
        await chat.sees("by Ilse Brandvold.” · coast.md · F12 opens it")
        assert "1837" in chat.shown[0].answer
        await chat.press("f12")
        await chat.sees("by Ilse Brandvold")
        await chat.press("escape")
        await chat.ask("Who painted Guernica?")
        await chat.press("f10")
        await chat.sees(NOTHING_FOUND)
    answers = History().open(chat.session.conversation.id).path()[0].answers
    assert [len(answer.sources) for answer in answers] == [1]
