"""The same questions through the chat, the shell, the server, Python and eval."""

import json
from dataclasses import asdict

import pytest

from eagle_tui.api import EagleError, Model
from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job
from tests.support.piloting import running
from tests.support.serving import serving
from tests.support.shell import eagle

LOOKED_UP = "In which year was the Zorvath lighthouse built?"
KNOWN, FOLLOW_UP = "What is the capital of France?", "Are you sure?"
NOTE = "The Zorvath lighthouse was built in 1837 by Ilse Brandvold."  # invented
FILLER = "The weather was fine, and nobody came.\n" * 500
OPTIONS = {"temperature": 0.0, "max_tokens": 40}
FLAGS = ("--temperature", "0", "--max-tokens", "40", "--window", "1024")
EVIDENCE = ("--look-up", "unsure", "--check")


def seen(text, probability, sources, checks):
    """Batches round otherwise than single answers, so the number and later words may move."""
    text = text.partition(". ")[0]
    verdicts = [
        (each["check"], each["start"], each["verdict"]) for each in checks if each["verdict"]
    ]
    return text, pytest.approx(probability, abs=0.03), [each["text"] for each in sources], verdicts


def in_the_shell(model, question, *flags):
    reply = json.loads(eagle("ask", question, "--json", "-m", model, *FLAGS, *flags).stdout)
    return seen(
        reply["answer"], reply["confidence"]["probability"], reply["sources"], reply["checks"]
    )


def from_the_server(server, *said):
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(said)]
    (choice,) = server.post(json={"messages": messages, "logprobs": True}).json()["choices"]
    probability = choice["confidence"]["probability"]
    return seen(choice["message"]["content"], probability, choice["sources"], choice["checks"])


def from_objects(text, confidence, sources, checks):
    return seen(text, confidence.probability, map(asdict, sources), map(asdict, checks))


def in_eval(model, folder, questions):
    (file := folder / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))
    done = eagle("eval", file, "--out", folder / "run", "-m", model, *FLAGS, *EVIDENCE)
    assert done.returncode == 0, done.stderr
    records = map(json.loads, (folder / "run/records.jsonl").read_text().splitlines())
    return done.stderr, {record["question"]: record for record in records}


async def test_all_five_give_the_same_answer_number_and_sources(smollm, calibrated, tmp_path):
    (tmp_path / "coast.md").write_text(NOTE)
    Library().add([tmp_path / "coast.md"], Job())
    path, results = smollm(), {}
    known, looked_up, follow_up = KNOWN.replace("?", " today?"), LOOKED_UP, FOLLOW_UP

    results["shell"] = [
        in_the_shell(path, known, "--save"),
        in_the_shell(path, follow_up, "-c"),
        in_the_shell(path, looked_up),
    ]
    said = results["shell"][0][0]
    with serving(path, *FLAGS, *EVIDENCE) as server:
        chats = [known], [known, said, follow_up], [looked_up]
        results["server"] = [from_the_server(server, *each) for each in chats]
    with Model(path, window=1024) as model:
        asked = (known, []), (follow_up, [(known, said)]), (looked_up, [])
        answers = [model.ask(q, history=h, look_up="unsure", **OPTIONS) for q, h in asked]
    results["Python"] = [from_objects(a.text, a.confidence, a.sources, a.checks) for a in answers]
    async with running(path, **OPTIONS) as chat:
        await chat.ask(known)
        await chat.ask(follow_up)
        shown = [turn.shown for turn in chat.turns]
        await chat.press("ctrl+n")
        await chat.ask(looked_up)
        shown.append(chat.turns[0].shown)
    results["chat"] = [
        from_objects(a.candidate.answer, a.candidate.confidence, a.sources, a.candidate.evidence)
        for a in shown
    ]
    questions = [{"question": each, "answer": "x"} for each in (known, follow_up, looked_up)]
    questions[1]["history"] = [[known, ""]]
    records = in_eval(path, tmp_path, questions)[1]
    results["eval"] = [
        seen(r["answer"], r["scores"]["meter"], r["sources"], r["checks"])
        for r in map(records.get, (known, follow_up, looked_up))
    ]

    expected = [
        (text, a.confidence.probability, *rest)
        for a, (text, _, *rest) in zip(answers, results["Python"], strict=True)
    ]
    assert expected[0][1] is not None
    assert ("1837" in expected[2][0], expected[2][2]) == (True, [NOTE])
    assert ("support", expected[2][0].index("1837"), "confirmed") in expected[2][3]
    assert results == dict.fromkeys(results, expected)


def test_a_long_text_is_cut_to_fit_and_every_front_end_says_so(smollm, tmp_path):
    (log := tmp_path / "log.txt").write_text(text := f"{FILLER}\n{NOTE}\n\n{FILLER}")
    piped = eagle("ask", LOOKED_UP, "-m", smollm(), *FLAGS, stdin=text.encode())
    assert ("1837" in piped.stdout, "window: piped input" in piped.stderr) == (True, True)

    Library().add([log], Job())
    question = {"question": LOOKED_UP, "answer": 1837, "passage": text}
    said, records = in_eval(smollm(), tmp_path, [question])
    assert records[LOOKED_UP]["correct"]
    assert NOTE in records[LOOKED_UP]["passage"] != text
    assert "For 1 of the questions: Too large for the window" in said

    with Model(smollm(), window=1024) as model:
        answer = model.ask(LOOKED_UP, files=[log], **OPTIONS)
        assert ("1837" in answer.text, "window: log.txt" in answer.notices[0]) == (True, True)
        with pytest.raises(EagleError, match="list of paths"):
            model.ask(LOOKED_UP, files=[3])


def test_the_shell_and_python_take_a_schema(smollm, tmp_path):
    schema = {"type": "object", "properties": {"city": {"enum": ["Lima"]}}, "required": ["city"]}
    schema["additionalProperties"] = False
    (file := tmp_path / "schema.json").write_text(json.dumps(schema))
    done = eagle("ask", KNOWN, "--schema", file, "-m", smollm(), *FLAGS)
    with Model(smollm(), window=1024) as model:
        answer = model.ask(KNOWN, schema=schema, **OPTIONS)
    assert json.loads(done.stdout) == json.loads(answer.text) == {"city": "Lima"}
