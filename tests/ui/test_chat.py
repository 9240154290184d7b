import re

import psutil

from tests.support.asking import LONG_STORY
from tests.support.piloting import running

FRANCE = "What is the capital of France?"


def meter(candidate):
    return f"not calibrated · self-rating {candidate.confidence.eagle.score:.1f} / 9"


async def test_ask_see_the_meter_reroll_cancel_and_follow_up(smollm):
    async with running(smollm(), size=(100, 50), max_tokens=200) as chat:
        await chat.ask(FRANCE)
        turn = chat.turns[0]
        assert "Paris" in chat.screen
        assert meter(chat.shown[0]) in chat.screen
        assert "tok/s · window" in chat.screen

        await chat.press("ctrl+r")
        # Samples that agree are written once, which may be over before the screen is read.
        await chat.until(lambda: chat.screen.count("sampling") == 4 or len(turn.answers) == 5)
        await chat.idle()
        candidates = [answer.candidate for answer in turn.answers]
        assert [candidate.seed for candidate in candidates] == [1, 2, 3, 4, 5]
        assert chat.shown[0] == max(candidates, key=lambda c: c.confidence.eagle.score)
        assert re.search(r"\d of 5 (agree|says this)", chat.screen)
        best = turn.shown
        await chat.press("tab")
        assert turn.shown is not best
        assert meter(chat.shown[0]) in chat.screen
        card = next(card for card in chat.chat.query("Card") if card.answer is best)
        await chat.pilot.click(card)
        await chat.until(lambda: turn.shown is best)

        await chat.send(LONG_STORY)
        await chat.until(lambda: len(chat.session.live.answers[0]) > 20)
        await chat.press("escape")
        await chat.idle()
        stopped = chat.shown[1]
        assert stopped.finish == "cancelled"
        assert " ".join(stopped.answer.split()[:3]) in chat.screen
        assert "no score Stopped before the answer was scored." in chat.screen

        await chat.ask("What is the capital of Italy?")
        assert meter(chat.shown[2]) in chat.screen
        history = chat.session.conversation.messages_up_to(chat.turns[2])
        assert [each.content for each in history[1::2]] == [best.candidate.answer, stopped.answer]
        pid = chat.pid
    assert not psutil.pid_exists(pid)


async def test_a_question_waits_for_a_stop_but_not_for_an_answer(smollm):
    async with running(smollm(), max_tokens=400) as chat:
        await chat.send(LONG_STORY)
        await chat.sees("Answering")
        await chat.send(FRANCE)
        await chat.sees("still working")
        assert chat.draft == FRANCE
        await chat.press("escape", "enter")
        await chat.until(lambda: len(chat.turns) == 2 and not chat.session.busy)
        assert [shown.finish == "cancelled" for shown in chat.shown] == [True, False]


async def test_a_killed_engine_costs_neither_the_conversation_nor_the_draft(smollm):
    async with running(smollm(), size=(100, 50), max_tokens=400) as chat:
        await chat.send(LONG_STORY)
        await chat.until(lambda: len(chat.session.live.answers[0]) > 20)
        await chat.paste(FRANCE)
        psutil.Process(chat.pid).kill()
        await chat.sees("The engine stopped: ")
        assert chat.shown[0].confidence.reason_code == "engine_stopped"
        assert chat.draft == FRANCE
        await chat.press("enter")
        await chat.idle()
        assert meter(chat.shown[1]) in chat.screen

        psutil.Process(chat.pid).kill()
        await chat.sees("It is restarting")
        assert len(chat.turns) == 2


async def test_a_refused_question_goes_back_to_the_box(tiny_model):
    async with running(tiny_model) as chat:
        await chat.press("enter", "ctrl+r", "tab", "escape")
        assert chat.turns == []
        await chat.ask("Hi")
        question = "word " * 399 + "word"
        await chat.ask(question)
        await chat.sees("The question is too long")
        assert (chat.draft, len(chat.turns)) == (question, 1)
        await chat.paste("x" * 1_000_000)
        await chat.sees("Paste less")
        assert chat.draft == question


async def test_a_paste_is_one_draft_and_stays_text(tiny_model):
    async with running(tiny_model) as chat:
        await chat.paste("[/] [b]x\r\n\r\n/quit <|im_end|> \x1b[2J")
        await chat.press("ctrl+j", "z")
        assert (chat.draft, chat.turns) == ("[/] [b]x\n\n/quit <|im_end|> ␛[2J\nz", [])
        await chat.press("enter")
        await chat.idle()
        assert "[/] [b]x /quit <|im_end|> ␛[2J z" in chat.screen
        assert chat.shown[0].confidence.eagle


async def test_the_chat_says_when_turns_leave_the_window(tiny_model):
    async with running(tiny_model, window=512, system="") as chat:
        while not (chat.turns and chat.turns[-1].shown.dropped):
            assert "no longer sees" not in chat.screen
            await chat.ask("Tell me more. " * 4)
        assert "the model no longer sees the first" in chat.screen
        assert len(chat.chat.query(".dropped")) == chat.turns[-1].shown.dropped
        await chat.press("ctrl+n")
        await chat.sees("E A G L E")
        assert chat.turns == []


async def test_help_themes_and_ctrl_c(tiny_model):
    async with running(tiny_model) as chat:
        await chat.sees("CPU")
        await chat.press("f1")
        await chat.sees("not a probability")
        await chat.press("escape", "ctrl+t", "ctrl+c")
        assert not chat.app.current_theme.dark
        await chat.sees("again to quit")
        await chat.press("ctrl+c")
        assert chat.app.return_code == 0


async def test_ctrl_c_while_loading_and_while_answering_only_stops(smollm):
    async with running(smollm(), max_tokens=400) as chat:
        chat.chat.composer.write(LONG_STORY)
        await chat.press("enter", "ctrl+c")
        await chat.idle()
        await chat.press("ctrl+n")
        await chat.send(LONG_STORY)
        await chat.until(lambda: chat.session.live and chat.session.live.answers[0])
        await chat.press("ctrl+c")
        await chat.idle()
        assert (chat.shown[0].finish, bool(chat.shown[0].answer)) == ("cancelled", True)
        assert chat.app.return_code is None


async def test_a_paste_that_overflows_the_box_can_be_undone(tiny_model):
    async with running(tiny_model) as chat:
        await chat.paste("line\n" * 30)
        await chat.until(lambda: chat.chat.composer.show_vertical_scrollbar)
        await chat.press("ctrl+z")
        assert chat.draft == ""
