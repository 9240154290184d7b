"""Driving the real app."""

import asyncio
from contextlib import asynccontextmanager

from textual import events

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.history.tree import Conversation
from eagle_tui.models.reference import LocalFile
from eagle_tui.settings.schema import MAX_CANDIDATES, AnswerSettings, EngineSettings
from eagle_tui.ui.app import EagleApp
from eagle_tui.ui.widgets.composer import Composer


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.chat = pilot, pilot.app, pilot.app.chat.dialogue
        self.session = self.chat.session
        self.press = pilot.press

    @property
    def turns(self):
        return self.session.conversation.path()

    @property
    def shown(self):
        return [turn.shown.candidate for turn in self.turns]

    @property
    def pid(self):
        return self.session.model.assistant.engine.pid

    @property
    def draft(self):
        return self.chat.query_one(Composer).text

    @property
    def screen(self):
        """What is visible, with the wrapping of lines undone."""
        strips = self.app.screen._compositor.render_strips()
        words = " ".join(strip.text for strip in strips).replace("▌", " ").split()
        return " ".join(words).replace(" │ │ ", " ")  # a panel's borders, between two lines

    async def until(self, condition):
        try:
            async with asyncio.timeout(90):
                while not condition():
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise AssertionError(f"still waiting, with this on screen: {self.screen}") from None

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def idle(self):
        await self.pilot.pause()
        await self.until(lambda: not self.session.busy)
        await self.pilot.pause()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def send(self, question):
        await self.paste(question)
        await self.press("enter")

    async def command(self, words):
        await self.press("ctrl+p")
        await self.send(words)
        await self.pilot.pause()

    async def click(self, text):
        """On the last place where `text` is visible."""
        await self.sees(text)
        lines = [strip.text for strip in self.app.screen._compositor.render_strips()]
        y = max(number for number, line in enumerate(lines) if text in line)
        x = lines[y].index(text)
        widget, region = self.app.screen.get_widget_at(x, y)
        await self.pilot.click(widget, offset=(x - region.x, y - region.y))
        await self.pilot.pause()

    async def ask(self, question):
        await self.send(question)
        await self.idle()


@asynccontextmanager
async def running(path=None, size=(80, 24), window=1024, conversation=None, chat=None, **answer):
    settings = ChatSettings(
        EngineSettings(window, max_candidates=MAX_CANDIDATES),
        AnswerSettings(**{"seed": 1, "max_tokens": 24} | answer),
        **chat or {},
    )
    app = EagleApp(settings, LocalFile(path) if path else None, conversation or Conversation())
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await pilot.pause()
        yield driver
