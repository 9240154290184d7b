"""Has the model read what a question will begin with, while the user is still typing it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.attaching import excerpted
from eagle_tui.chat.events import Host
from eagle_tui.chat.round import dropped_before
from eagle_tui.engine.protocol import Request
from eagle_tui.errors import EagleError
from eagle_tui.history.tree import ChatAnswer, Turn
from eagle_tui.library.attachments import read_attachment
from eagle_tui.messages import Attachment, Message, from_assistant, from_user, with_sources
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from eagle_tui.system.jobs import EventStream, Job

_SETTLING_SECONDS = 0.4
_FEWEST_CHARACTERS = 400  # less than this is read in a moment after Enter
_ANY_TWO = ("A", "1")  # ways for a question to go on


@dataclass(frozen=True)
class Beginning:
    """What further typing leaves alone, so that a key seldom changes it."""

    assistant: Assistant
    settings: AnswerSettings
    scoring: ScoreSettings
    cache_folder: Path | None
    exchanges: tuple[tuple[Turn, ChatAnswer], ...]
    attachments: tuple[Attachment, ...]
    mentioned: tuple[Path, ...]
    text: str

    def request(self, earlier: tuple[Message, ...], question: Message) -> Request:
        parent = self.exchanges[-1][1] if self.exchanges else None
        return Request(
            (*earlier, question),
            self.settings,
            self.scoring,
            dropped=dropped_before(parent, self.assistant.model, self.settings),
            may_drop=True,
            cache_folder=self.cache_folder if parent else None,
        )


def finished_lines(draft: str) -> str:
    """Of a long draft, such as a pasted text."""
    lines = draft[: draft.rfind("\n") + 1].lstrip("\n")
    return lines * (len(lines) >= _FEWEST_CHARACTERS)


class ReadingAhead:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._wanted: Beginning | None = None
        self._stream: EventStream[None] | None = None

    def want(self, beginning: Beginning) -> None:
        if (last := self._wanted) == beginning:
            return
        if last and not set(last.attachments) <= set(beginning.attachments):
            self._cancel()
        self._wanted = beginning
        self._host.spawn(partial(self._read_if_settled, beginning))

    def give_way(self) -> None:
        """To a question. The engine finishes its batch, which that most likely needs too."""
        self._wanted = None

    def stop(self) -> None:
        self._wanted = None
        self._cancel()

    def _cancel(self) -> None:
        if self._stream:
            self._stream.cancel()

    async def _read_if_settled(self, beginning: Beginning) -> None:
        await asyncio.sleep(_SETTLING_SECONDS)
        if beginning is self._wanted:
            self._stream = EventStream(partial(self._read, beginning))
            with suppress(EagleError):  # the question meets it again, and reports it
                await self._stream.outcome()

    def _read(self, beginning: Beginning, job: Job) -> None:
        engine, files = beginning.assistant.engine, list(beginning.attachments)
        for path in beginning.mentioned:
            files.append(read_attachment(path, files, job))
        earlier = tuple[Message, ...]()
        for turn, answer in beginning.exchanges:
            said = from_assistant(answer.candidate.answer)
            earlier += (*with_sources([turn.message], answer.sources), said)
        questions = [from_user(*dict.fromkeys(files), beginning.text + rest) for rest in _ANY_TWO]
        if cut := excerpted(engine, beginning.request(earlier, questions[0]), job, cuts_text=False):
            earlier = cut.messages[:-1]
            if cut.messages[-1] != questions[0]:  # which parts it gets depends on what is asked
                questions = list(map(from_user, _ANY_TWO))
        if beginning is self._wanted:
            first, second = (beginning.request(earlier, question) for question in questions)
            engine.read_ahead(first, second, job)
