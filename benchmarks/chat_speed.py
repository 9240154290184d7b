"""Drawing, opening and searching, on made-up text; and typing while a real model works.

uv run python benchmarks/chat_speed.py MODEL
"""

import asyncio
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate

import click
from textual import events

from eagle_tui.chat.round import Round
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Delta, Planned, Request
from eagle_tui.history.rows import conversation_writes
from eagle_tui.history.store import History
from eagle_tui.history.tree import ChatAnswer, Conversation, Opened, Turn
from eagle_tui.models.reference import LocalFile, parse_reference
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.ui.app import EagleApp

_RANDOM = random.Random(0)
_WORDS = [
    "".join(_RANDOM.choices("etaoinshrdlucmfw", k=_RANDOM.randint(2, 8))) for _ in range(30_000)
]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_TOKENS_A_FRAME = 5
# The text before the first token, and what follows every tenth and every hundredth.
_SHAPES = {
    "Paragraphs": ("", " ", "\n\n"),
    "One paragraph": ("", " ", " "),
    "One list": ("- ", "\n- ", "\n- "),
    "One code block": ("```python\n", "\n", "\n"),
}


@click.command()
@click.argument("model")
def main(model: str) -> None:
    path = fetch_with_progress(parse_reference(model), offline=False).path
    with tempfile.TemporaryDirectory() as home:
        os.environ["EAGLE_HOME"] = home
        asyncio.run(_in_the_chat(LocalFile(path)))
        os.environ["EAGLE_HOME"] = f"{home}/searching"
        _searching()


def _words(count: int) -> list[str]:
    return _RANDOM.choices(_WORDS, cum_weights=_ZIPF, k=count)


def _stored(history: History, turns: int) -> str:
    conversation, parent = Conversation("Made up"), None
    for _ in range(turns):
        turn = Turn(" ".join(_words(12)), parent)
        candidate = Candidate(" ".join(_words(60)), seed=1, confidence=Meter().no_profile_reason)
        usual_explanation = " " * 2500
        parent = ChatAnswer(candidate, "model", AnswerSettings(), explanation=usual_explanation)
        turn.answers.append(parent)
        conversation.versions(turn).append(turn)
    history.write(conversation_writes(conversation))
    return conversation.id


async def _painted(app: EagleApp) -> None:
    done = asyncio.Event()
    app.chat.dialogue.transcript.call_after_refresh(done.set)
    await done.wait()


async def _until(condition: Callable[[], object]) -> None:
    while not condition():
        await asyncio.sleep(0.001)


async def _in_the_chat(model: LocalFile) -> None:
    short, long = _stored(History(), 20), _stored(History(), 2000)
    app = EagleApp(ChatSettings(), model, Conversation())
    async with app.run_test(size=(80, 24)):
        dialogue = app.chat.dialogue
        await _until(lambda: app.chat.session.model.info)
        await _typing(app)
        pairs = [(await _opening(app, short), await _opening(app, long)) for _ in range(9)]
        first, second = map(statistics.median, zip(*pairs, strict=True))
        print(f"Opening 20 turns {first:.0f} ms, 2,000 turns {second:.0f} ms: {second / first:.2f}")
        for name in _SHAPES:
            dialogue.open(Opened(History().open(long), None), private=True)
            await _drawing(app, name)


async def _opening(app: EagleApp, conversation_id: str) -> float:
    """From the database to the screen, in wall time."""
    dialogue = app.chat.dialogue
    dialogue.open(Opened(Conversation(), None), private=True)
    await asyncio.sleep(0.3)
    started = time.perf_counter()
    dialogue.open(Opened(History().open(conversation_id), None), private=True)
    await _until(
        lambda: (meters := dialogue.query("TurnView MeterLine")) and meters.last().size.height
    )
    await _painted(app)
    return 1000 * (time.perf_counter() - started)


async def _drawing(app: EagleApp, shape: str) -> None:
    """In processor time, with layout and painting, at the end of a long chat."""
    dialogue, (head, tenth, hundredth) = app.chat.dialogue, _SHAPES[shape]
    transcript, session = dialogue.transcript, dialogue.session
    assert session.model.assistant is not None
    turn = Turn("Write", transcript.turns[-1].shown)
    session.conversation.versions(turn).append(turn)
    settings, model = ChatSettings(), session.model.assistant.model
    request = Request((turn.message,), settings.answer, settings.scoring)
    session.live = live = Round(session.conversation, turn, model, request, settings.policy)
    live.update(Planned(0, 0))
    transcript.select(None)
    await asyncio.sleep(0.5)
    live.update(Delta(0, "", head))
    times = [time.process_time()]
    for number, word in enumerate(_words(5000), 1):
        gap = " " if number % 10 else tenth if number % 100 else hundredth
        live.update(Delta(0, "", word + gap))
        if number % _TOKENS_A_FRAME == 0:
            transcript.stream()
            await _painted(app)
        if number % 500 == 0:
            times.append(time.process_time())
    live.settle(None)
    session.live = None
    transcript.redraw()
    await _painted(app)
    first, last, final = times[1] - times[0], times[-1] - times[-2], time.process_time() - times[-1]
    print(
        f"{shape}: first 500 tokens {first:.2f} s, last 500 {last:.2f} s: {last / first:.2f}; "
        f"final redraw {final:.2f} s"
    )


async def _typing(app: EagleApp) -> None:
    dialogue = app.chat.dialogue
    for state in ("idle", "answering", "rerolling"):
        if state == "answering":
            dialogue.session.ask("Write a very long story.")
        elif state == "rerolling":
            app.chat.action_reroll()
        await asyncio.sleep(0.2)
        delays: list[float] = []
        while len(delays) < 100 and (state == "idle" or app.chat.busy):
            dialogue.composer.clear()
            due = time.perf_counter() + 0.08  # from when the key was due, so that stalls count
            await asyncio.sleep(0.08)
            app.post_message(events.Key("a", "a"))
            await _until(lambda: dialogue.composer.text)
            await _painted(app)
            delays.append(1000 * (time.perf_counter() - due))
        median, longest = statistics.median(delays), max(delays)
        print(f"{len(delays)} keys, {state}: median {median:.0f} ms, longest {longest:.0f} ms")
        app.chat.action_stop()
        await _until(lambda: not app.chat.busy)


def _searching() -> None:
    history = History()
    for _ in range(2500):
        _stored(history, 20)
    searches = {
        "the commonest word": _WORDS[0],
        "a rare word": _WORDS[20_000],
        "one letter": "e",
        "three words": " ".join(_WORDS[40:43]),
        "no match": "zzz",
        "unspaced script": "东京",
    }
    for name, text in searches.items():
        times = []
        for _ in range(5):
            started = time.perf_counter()
            History().find(text, 100)
            times.append(1000 * (time.perf_counter() - started))
        print(f"Searching 100,000 messages, {name}: {statistics.median(times):.0f} ms")


if __name__ == "__main__":
    main()
