"""A whole chat, with a real engine and no screen."""

import asyncio
from contextlib import asynccontextmanager

import psutil

from eagle_tui.chat import events
from eagle_tui.chat.session import ChatSession
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.confidence.meter import Meter
from eagle_tui.history.export import as_json
from eagle_tui.history.store import History
from eagle_tui.history.tree import FactMark, Mark
from eagle_tui.messages import Attachment, Fact
from eagle_tui.models.reference import LocalFile
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import AnswerSettings, EngineSettings
from tests.support.profiles import taking_all_for


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def chatting(path, window=1024, **answer):
    settings = ChatSettings(
        EngineSettings(window, max_candidates=16),
        AnswerSettings(**{"seed": 1, "max_tokens": 24} | answer),
    )
    told = []
    session = ChatSession(settings, events.Host(told.append))
    tending = asyncio.create_task(session.tend())
    session.model.use(ModelFile(LocalFile(path), path))
    session.model.load()
    try:
        yield session, told
    finally:
        tending.cancel()
        session.close()


async def asked(session, *question):
    session.ask(*question)
    await until(lambda: not session.busy)
    return session.conversation.path()[-1]


def notices(told):
    return " ".join(event.text for event in told if isinstance(event, events.Notice))


async def test_asking_rerolling_editing_and_marking_are_all_saved(tiny_model):
    async with chatting(tiny_model) as (session, told):
        first = await asked(session, "One", (Attachment("a.txt", "text"),))
        second = await asked(session, "Two")
        session.reroll(second)
        await until(lambda: not session.busy)
        session.mark(first.shown, Mark(True))
        session.mark_fact(first, first.shown, Fact(0, 1, "x"), False)
        edited = await asked(session, "Two again", (), second)
        session.choose(second)
    assert (len(second.answers), edited.parent) == (5, first.shown)
    assert second.shown.candidate.confidence.eagle.score == max(
        answer.candidate.confidence.eagle.score for answer in second.answers
    )
    assert first.shown.fact_marks == (FactMark(0, 1, False),)
    assert session.conversation.path() == [first, second]
    assert as_json(History().open(session.conversation.id)) == as_json(session.conversation)
    assert sum(isinstance(event, events.Idle) for event in told) == 4


async def test_a_refused_question_leaves_the_conversation_and_is_handed_back(tiny_model):
    async with chatting(tiny_model) as (session, told):
        session.ask("word " * 999)
        await until(lambda: not session.busy)
    (refused,) = (event for event in told if isinstance(event, events.Refused))
    assert (refused.turn.question[:4], session.conversation.path()) == ("word", [])
    assert "too long" in notices(told)
    assert not History().find()


async def test_a_stop_and_a_dead_engine_both_keep_the_text(smollm):
    async with chatting(smollm(), max_tokens=900) as (session, told):
        for end in (
            session.stop,
            lambda: psutil.Process(session.model.assistant.engine.pid).kill(),
        ):
            session.ask("Write a long story about a dragon, in many paragraphs.")
            await until(lambda: session.live.answers[0])
            end()
            await until(lambda: not session.busy)
        await until(lambda: session.model.info)
    shown = [turn.shown.candidate for turn in session.conversation.path()]
    assert [each.confidence.reason_code for each in shown] == ["cancelled", "engine_stopped"]
    assert all(each.answer for each in shown)
    assert notices(told).count("It is restarting") == 1


async def test_a_probability_from_tokens_alone_does_not_wait_for_the_self_rating(smollm):
    async with chatting(smollm()) as (session, _):
        meter = Meter(taking_all_for("facts"))
        session.model.assistant.meter = lambda *_setup: meter
        session.ask("What is the capital of France?")
        live = session.live
        await until(lambda: not session.busy)
    early, final = live.judged.confidence, live.turn.shown.candidate.confidence
    assert (early.eagle, early.probability) == (None, final.probability)
    assert final.eagle
    assert final.probability


async def test_a_question_is_answered_while_calibration_goes_on(tiny_model):
    async with chatting(tiny_model, max_tokens=40) as (session, told):
        await until(lambda: session.model.calibrating)
        (calibrating := session.model.calibrating).want(True)
        await until(lambda: calibrating.stage and calibrating.stage.done > 20)
        turn = await asked(session, "Meanwhile?")
        assert turn.shown.candidate.confidence.eagle
        assert calibrating.wanted
        calibrating.want(False)
        calibrating.want(True)
        await until(lambda: calibrating.stage.stage == "facts answered" and calibrating.stage.done)
    assert "stopped" not in notices(told)


async def test_a_model_that_does_not_load_is_given_up(tmp_path):
    (path := tmp_path / "broken.gguf").write_text("no model")
    async with chatting(path) as (session, told):
        await until(lambda: session.model.assistant is None)
    assert "not a GGUF file" in next(e for e in told if isinstance(e, events.Unusable)).problem


async def test_a_shortened_sample_is_finished_when_it_is_opened(smollm, monkeypatch):
    monkeypatch.setattr("eagle_tui.answering.shortening.is_plainly_a_fact", lambda _exchange: True)
    async with chatting(smollm(), max_tokens=120) as (session, _):
        turn = await asked(session, "Who was Napoleon?")
        session.reroll(turn)
        await until(lambda: not session.busy)
        assert not turn.shown.candidate.shortened
        opened, *others = (each for each in turn.answers if each.candidate.shortened)
        claim = opened.candidate.answer
        session.choose(opened)
        await session.finish(turn, opened)
    assert (turn.shown, opened.candidate.shortened) == (opened, False)
    assert opened.candidate.answer.startswith(f"{claim} ")
    (stored,) = History().open(session.conversation.id).path()
    assert stored.shown.candidate.answer == opened.candidate.answer
    assert sum(each.measured.shortened for each in stored.answers) == len(others)
