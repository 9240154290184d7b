import asyncio
import json
import os
import sys
import time
from contextlib import nullcontext
from dataclasses import replace

import psutil
import pytest

from eagle_tui.confidence.meter import Meter
from eagle_tui.errors import EagleError
from eagle_tui.library.attachments import read_attachment
from eagle_tui.messages import Attachment
from eagle_tui.settings.file import SettingsFile
from eagle_tui.system.jobs import Job
from tests.support.conversations import chain
from tests.support.piloting import running
from tests.support.profiles import taking_all_for
from tests.support.quiz import QUIZ_TOKENS
from tests.support.tiny_models import CHATML, write_tiny_model


async def test_inspect_mark_and_export_by_mouse(calibrated, smollm, tmp_path):
    async with running(smollm(), size=(100, 70), window=4096, max_tokens=QUIZ_TOKENS) as chat:
        await chat.ask("What is the capital of Ukraine?")
        await chat.click("why?")
        for part in ("What moved the meter", "rated itself", "▲", "◀ this answer"):
            await chat.sees(part)
        await chat.pilot.click(offset=(0, 0))
        await chat.click("wrong")
        await chat.sees("in a few words")
        await chat.send("Kyiv")
        await chat.sees("✗ marked wrong")
        await chat.command("your record")
        await chat.sees("likely 1 0 about")
        for expected in ("Written", "Cannot write"):
            await chat.press("e")
            await chat.sees("Export to")
            await chat.send(str(tmp_path / "out.jsonl"))
            await chat.sees(expected)
        await chat.press("escape", "ctrl+o")
        await chat.sees("fits in memory · calibrated")
    assert json.loads((tmp_path / "out.jsonl").read_text())["answers"] == ["Kyiv"]


async def test_copy_a_code_block(smollm):
    conversation = chain(("Tell me", "Paris is in France. Rome is in Peru.\n\n```py\nx = [1]\n```"))
    async with running(smollm(), size=(100, 40), conversation=conversation) as chat:
        await chat.press("ctrl+y", "down", "enter")
        await chat.until(lambda: chat.app.clipboard == "x = [1]\n")


async def test_a_file_goes_with_the_question_and_comes_back_with_a_refused_one(
    tiny_model, tmp_path
):
    (tmp_path / "[small].txt").write_bytes("\ufeffone\r\n```\r\n".encode())
    (tmp_path / "large.txt").write_text("word " * 999)
    async with running(tiny_model) as chat:
        for name, outcome in [("[small]", "self-rating"), ("large", "Too large for the window")]:
            await chat.press("f5")
            await chat.send(str(tmp_path / name))
            await chat.sees(f"+ {name}.txt")
            await chat.ask("Read")
            await chat.sees(outcome)
        assert (
            chat.turns[0].message.content == "File [small].txt:\n``````\none\n```\n``````\n\nRead"
        )
        await chat.press("f5")
        await chat.send(str(tmp_path / "[small].txt"))
        await chat.until(lambda: chat.chat.draft.attachments)
        await chat.ask("word " * 999)
        await chat.sees("too long")
        assert chat.chat.draft.attachments[0].name == "[small].txt"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"\xff\xfe"), "no text"),
        (lambda path: path.write_bytes(b"a\0b"), "neither text"),
        (lambda path: path.write_text(" \n"), "no text"),
        (lambda path: path.write_text("x" * 999_999), "over the limit"),
        (os.mkfifo, "not a file"),
    ],
)
def test_a_file_that_cannot_be_attached(tmp_path, make, cause):
    make(tmp_path / "file")
    with pytest.raises(EagleError, match=cause):
        read_attachment(tmp_path / "file", [Attachment("other", "text")], Job())


async def test_settings_presets_and_themes(tiny_model):
    async with running(tiny_model) as chat:
        await chat.press("ctrl+s", "tab")
        await chat.send("hot")
        await chat.sees("temperature must be a number")
        await chat.press("ctrl+u", "2")
        await chat.click("Save as preset")
        await chat.send("wild")
        await chat.sees("E A G L E")
        await chat.ask("Hi")
        await chat.command("use a preset")
        await chat.click("No preset")
        await chat.until(lambda: chat.session.model.settings.answer.temperature is None)
        await chat.command("theme")
        await chat.click("nord")
        await chat.until(lambda: chat.app.theme == "nord")
    assert chat.shown[0].temperature == SettingsFile().presets["wild"]["temperature"] == 2
    assert SettingsFile().values == {"theme": "nord"}


async def test_remapped_keys_act_and_are_shown(tiny_model):
    keys = {
        "send": "ctrl+j",
        "newline": "enter",
        "reroll": "f3",
        "inspect": "ctrl+r",
        "record": "f12",
    }
    async with running(tiny_model, chat={"keys": keys}) as chat:
        await chat.sees("F3 rerolls")
        await chat.press("a", "enter", "b", "ctrl+j")
        await chat.idle()
        await chat.press("f3")
        await chat.idle()
        assert (chat.turns[0].question, len(chat.turns[0].answers)) == ("a\nb", 5)
        await chat.press("f12")
        await chat.sees("No answer is marked yet")


async def test_the_editor_writes_the_draft(tiny_model, monkeypatch):
    monkeypatch.setenv(
        "VISUAL", f"{sys.executable} -c \"import sys; open(sys.argv[1], 'a').write('!')\""
    )
    async with running(tiny_model) as chat:
        monkeypatch.setattr(chat.app, "suspend", nullcontext)
        await chat.press("a", "ctrl+g")
        await chat.until(lambda: chat.draft == "a\n!")
        monkeypatch.setenv("VISUAL", "false")
        await chat.press("ctrl+g")
        await chat.sees("Set $EDITOR")
        assert chat.draft == "a\n!"


@pytest.mark.parametrize("thinking", [True, False])
async def test_thinking_is_folded_or_off(tmp_path, thinking):
    template = CHATML.replace("assistant\n{% endif", "assistant\n<think>{% endif")
    model = write_tiny_model(tmp_path / "thinks.gguf", template=template)
    async with running(model, thinking=thinking) as chat:
        await chat.ask("Hi")
        shown = chat.shown[0]
        assert (bool(shown.thinking), bool(shown.confidence.eagle)) == (thinking, True)
        assert shown.answer
        assert "think>" not in chat.screen
        if thinking:
            assert shown.thinking not in chat.screen
            await chat.click("Thought for")
            await chat.sees(shown.thinking)


async def test_a_key_has_the_model_think_it_over_and_then_answer_now(tmp_path):
    template = CHATML.replace("assistant\n{% endif", "assistant\n<think>{% endif")
    model = write_tiny_model(tmp_path / "thinks.gguf", template=template)
    async with running(model, size=(120, 30), window=4096, max_tokens=8) as chat:
        await chat.ask("Hi")
        settings = chat.session.model.settings
        longer = replace(settings.answer, max_tokens=1000, temperature=5.0)
        chat.session.model.use_settings(replace(settings, answer=longer))
        # The tiny model would finish its thought before the screen shows it.
        (engine := psutil.Process(chat.pid)).suspend()
        try:
            await chat.press("alt+t")
            while not chat.session.live.is_thinking:
                engine.resume()
                time.sleep(0.002)
                engine.suspend()
                await asyncio.sleep(0.02)
            await chat.sees("Alt+T answers now")
            await chat.press("alt+t")
            await asyncio.sleep(0.3)  # for the key to reach the engine's pipe
        finally:
            engine.resume()
        await chat.idle()
        first, second = (each.candidate for each in chat.turns[0].answers)
        assert (first.thinking, second.cut_thought) == (None, True)
        assert len(second.thinking_tokens) < 700


async def test_automatic_rerolls_never_act_on_a_self_rating(tiny_model):
    async with running(tiny_model, chat={"reroll_below": 1.0}) as chat:
        await chat.ask("Hi")
        await chat.sees("has no probability")
        assert len(chat.turns[0].answers) == 1


@pytest.mark.parametrize(
    ("budget", "ending", "temperatures"),
    [(1, "None of the 2 answers is good enough", [0.3, 1]), (5, "3 answers agree", [0.3, 1, 1])],
)
async def test_automatic_rerolls_end_with_their_budget_or_on_agreement(
    smollm, budget, ending, temperatures
):
    settings = {"reroll_below": 1.0, "reroll_budget": budget}
    async with running(smollm(), size=(120, 40), max_tokens=80, chat=settings) as chat:
        await chat.sees("Not calibrated · F2")
        meter = Meter(taking_all_for("facts"))
        chat.session.model.assistant.meter = lambda *_setup: meter
        await chat.send("What is the capital of France?")
        await chat.sees(ending)
        assert [a.candidate.temperature for a in chat.turns[0].answers] == temperatures
