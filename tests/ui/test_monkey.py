"""Seeded random keys, clicks and resizes. EAGLE_TEST_MONKEYS=N runs N seeds for each screen."""

import asyncio
import os
import random

import pytest
from textual import events
from textual.geometry import Size

from eagle_tui.errors import EagleError
from eagle_tui.ui.actions import ACTIONS
from eagle_tui.ui.screens import models
from tests.support.conversations import add_turn, answer, chain, saved
from tests.support.piloting import running

SEEDS = range(int(os.environ.get("EAGLE_TEST_MONKEYS", "1")))
SMALL = [(1, 1), (3, 24), (80, 10), (80, 1), (8, 5)]
SIZES = [*SMALL, (300, 100)]
MOVES = ["up", "down", "left", "right", "pageup", "pagedown", "home", "end", "tab", "shift+tab"]
TYPING = ["enter", "enter", "space", "backspace", "ctrl+d", "ctrl+z", "ctrl+a", *"ae1/[天"]
COMMANDS = [
    a.keys.split(",")[0] for n, a in ACTIONS.items() if a.keys and n not in ("quit", "editor")
]
PASTES = ["Hello", "[/] [b\n\n" * 9, "天气 👍" * 40, "'", "~nobody/", "x" * 300]
TEXT = (
    "# Title\n\nOne **sentence**. 今天。\n\n- a\n  - b\n\n```py\nx = 1\n```\n\n|a|b|\n|-|-|\n|1|2|"
)
SCREENS = [
    *("reroll", "edit", "models", "history", "settings", "inspect", "record", "app.help"),
    *("palette", "attach", "mark_wrong", "facts", "copy", "presets", "themes"),
]


@pytest.fixture(autouse=True)
def harmless(monkeypatch, tmp_path):
    def refuse(*_arguments, **_options):
        raise EagleError("Nothing is fetched in this test.")

    monkeypatch.setattr(models, "ensure_model", refuse)
    monkeypatch.setattr("click.edit", refuse)
    monkeypatch.setattr("textual.app.App.action_quit", lambda _app: None)  # the footer offers it
    monkeypatch.chdir(tmp_path)


def resize(app, width, height):
    app._driver._size = size = Size(width, height)
    app.post_message(events.Resize(size, size))


def act(app, chance):
    """As the terminal's driver would, without waiting for the outcome."""
    x, y = (chance.randrange(length) for length in app.size)
    match chance.choices(["key", "paste", "mouse", "resize"], [14, 1, 4, 3])[0]:
        case "key":
            key = chance.choice(chance.choice([MOVES, MOVES, TYPING, COMMANDS]))
            app.post_message(events.Key(key, key if len(key) == 1 else None))
        case "paste":
            app.post_message(events.Paste(chance.choice(PASTES)))
        case "mouse":
            down, up, move = events.MouseDown, events.MouseUp, events.MouseMove
            wheel = [events.MouseScrollUp], [events.MouseScrollDown]
            for kind in chance.choice([[down, up], [down, up] * 2, [down, move, up], *wheel]):
                if kind is move:
                    x, y = (chance.randrange(length) for length in app.size)
                app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        case "resize":
            any_size = (chance.randint(1, 90), chance.randint(1, 25))
            resize(app, *chance.choice([chance.choice(SMALL), any_size]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("screen", SCREENS)
async def test_no_screen_crashes(tiny_model, screen, seed):
    chance = random.Random(f"{screen} {seed}")
    conversation = chain(("One", TEXT), ("Two", TEXT))
    add_turn(
        conversation, "Three", answer(TEXT, 0.7), answer("No"), parent=conversation.path()[-1].shown
    )
    async with running(tiny_model, conversation=saved(conversation), max_tokens=8) as chat:
        app = chat.app
        if screen == "inspect":  # only a real answer has every section
            await chat.ask("Hi")
        resize(app, *chance.choice(SMALL))
        await asyncio.sleep(0.05)
        await app.run_action(screen, app.chat)
        for size in chance.sample(SIZES, len(SIZES)):
            resize(app, *size)
            await chat.until(lambda size=size: app.screen.outer_size == size)
            app.post_message(events.Key(chance.choice(["pagedown", "pageup"]), None))
        for _ in range(40):
            act(app, chance)
            if chance.random() < 0.7:
                await asyncio.sleep(0.02)
        await chat.pilot.pause(0.1)
        assert app.is_running
