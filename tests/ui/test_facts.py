import re
from dataclasses import replace

import pytest

from eagle_tui.confidence.linear import Predictor
from eagle_tui.confidence.meter import Meter
from eagle_tui.history.marks import comparison
from eagle_tui.history.store import History
from tests.support.piloting import running
from tests.support.profiles import taking_all_for

QUESTION = "In which year and town was the painter Anna Ancher born?"


@pytest.fixture(autouse=True)
def doubting_every_fact(monkeypatch):
    whole = taking_all_for("other")
    doubting = replace(
        whole,
        single_facts=replace(whole.single_facts, predictor=Predictor(-1.0, ())),
    )
    monkeypatch.setattr("eagle_tui.answering.assistant.find_meter", lambda *_: Meter(doubting))


def underlined(chat):
    strips = chat.app.screen._compositor.render_strips()
    return {part.text for strip in strips for part in strip if part.style and part.style.underline}


def year_of(chat):
    return next(f for f in chat.shown[0].confidence.facts if re.fullmatch(r"\d{4}", f.text))


async def test_a_doubtful_fact_is_marked_stepped_to_and_written_on_from(smollm):
    async with running(smollm(), size=(100, 40), temperature=0.0, max_tokens=40) as chat:
        await chat.ask(QUESTION)
        first, year = chat.turns[0].shown, year_of(chat)
        await chat.sees("likely to be wrong")
        assert year.text in underlined(chat)
        await chat.press("f6")
        await chat.sees("Fact 1 of")
        await chat.press(*["right"] * first.candidate.confidence.facts.index(year))
        await chat.sees("unlikely · about 3 in 10")
        await chat.sees(f"The model considered {year.text}, or ")
        other = re.search(rf"{year.text}, or (\d{{4}})[,.]", chat.screen)[1]
        await chat.press("down", "enter")
        await chat.sees("✗ Marked wrong")
        await chat.press("down", "enter")
        await chat.until(lambda: len(chat.turns[0].answers) == 2)
        await chat.idle()
        assert chat.shown[0].answer.startswith(first.candidate.answer[: year.start] + other)
        await chat.sees("not checked on steered answers")
    stored = History().open(chat.session.conversation.id).path()[0].answers[0]
    assert stored.candidate.confidence.facts == first.candidate.confidence.facts
    assert stored.mark_of(year) is False
    assert re.search(r"single facts.*unlikely +1 +0", comparison(History().marks()), re.DOTALL)


async def test_a_reopened_answer_still_offers_alternatives_at_a_click(smollm):
    async with running(smollm(), temperature=0.0, max_tokens=40) as chat:
        await chat.ask(QUESTION)
    stored, settings = History().open(chat.session.conversation.id), {"mark_facts": False}
    async with running(smollm(), conversation=stored, chat=settings) as chat:
        year = year_of(chat).text
        await chat.sees("likely to be wrong")
        assert year not in underlined(chat)
        await chat.click(year)
        await chat.sees(f"The model considered {year}, or ")
