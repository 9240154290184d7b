import random
import shutil

from eagle_tui.calibration import plan
from eagle_tui.questions import built_in
from eagle_tui.questions.question_files import read_questions
from eagle_tui.ui.widgets.composer import Composer
from eagle_tui.ui.widgets.offer_lines import CalibrationLine
from tests.support.piloting import running
from tests.support.quiz import QUIZ_TOKENS, quiz_run


def stored(home):
    return len(list(home.glob("calibration/*/*/signals/*")))


async def test_calibration_is_offered_yields_to_a_question_and_resumes(tiny_model, home):
    async with running(tiny_model, max_tokens=40) as chat:
        await chat.sees("Not calibrated · F2")
        await chat.ask("Hello")
        await chat.sees("first meter in")
        assert stored(home) == 0
        await chat.press("f2")
        await chat.until(lambda: stored(home) > 20)
        assert isinstance(chat.app.focused, Composer)
        chat.session.ask("Meanwhile?")
        assert "waiting for the chat" in chat.chat.query_one(CalibrationLine).text
        await chat.idle()
        assert chat.shown[-1].confidence.eagle is not None
        before = stored(home)
        await chat.until(lambda: stored(home) > before + 20)
        await chat.press("f2")
        await chat.sees("Calibration is paused")
    before = stored(home)
    async with running(tiny_model, max_tokens=40) as chat:
        await chat.sees("Calibration is paused")
        assert stored(home) == before


async def test_a_first_profile_is_used_while_calibration_goes_on(
    calibrated, smollm, home, monkeypatch
):
    shutil.rmtree(home / "profiles")
    monkeypatch.setattr(built_in, "built_in_questions", lambda: read_questions([calibrated]))
    monkeypatch.setattr(plan, "FIRST_PROFILE_QUESTIONS", 110)
    # The stored answers serve, but for the last that calibration asks.
    questions, path = read_questions([calibrated]), quiz_run(home) / "records.jsonl"
    random.Random(0).shuffle(questions)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if f'"{questions[-1].id}"' not in line))
    async with running(
        smollm(), size=(100, 50), window=4096, seed=0, max_tokens=QUIZ_TOKENS
    ) as chat:
        await chat.sees("F2 resumes")
        await chat.press("f2")
        await chat.sees("Calibration goes on")
        await chat.until(lambda: chat.screen.count("The meter works") == 2)
        assert "F2" not in chat.screen
        await chat.ask("What is the capital of Ukraine?")
        assert "likely · " in chat.screen


async def test_a_profile_from_the_users_own_questions_is_not_offered_a_replacement(
    calibrated, smollm
):
    async with running(smollm(), window=4096, max_tokens=QUIZ_TOKENS) as chat:
        await chat.ask("What is the capital of Ukraine?")
        assert " in 10" in chat.screen
        assert "F2" not in chat.screen


async def test_choosing_a_model_leads_into_calibration_and_one_key_declines(tiny_model, home):
    async with running(max_tokens=8) as chat:
        await chat.press("tab")
        await chat.send(str(tiny_model))
        await chat.until(lambda: stored(home) > 5)
        await chat.press("f2")
        await chat.sees("Calibration is paused")
        await chat.send(f"/model {tiny_model}")
        await chat.idle()
        await chat.sees("Calibration is paused")
