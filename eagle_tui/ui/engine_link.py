"""Runs the engine's blocking calls on threads, and reports back with messages."""

import threading
from dataclasses import dataclass

from textual.message import Message
from textual.widget import Widget

from eagle_tui.child import Job
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import AnswerRequest, Event, ModelInfo, Reply, ScoreRequest
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import EngineSettings


@dataclass
class Loaded(Message):
    link: "EngineLink"
    outcome: ModelInfo | EagleError


@dataclass
class Progressed(Message):
    event: Event


@dataclass
class Finished(Message):
    """Posted exactly once for each request."""

    outcome: Reply | EagleError


class EngineLink:
    def __init__(self, owner: Widget, model: ModelFile, settings: EngineSettings) -> None:
        self.model = model
        self.engine = Engine(model.path, settings)
        self._owner = owner
        self._cancel = threading.Event()

    @property
    def stopping(self) -> bool:
        return self._cancel.is_set()

    def load(self) -> None:
        def work() -> None:
            try:
                self._owner.post_message(Loaded(self, self.engine.load(Job())))
            except CancelledError:
                pass  # the link was closed
            except EagleError as error:
                self._owner.post_message(Loaded(self, error))

        self._owner.run_worker(work, thread=True)

    def run(self, request: AnswerRequest | ScoreRequest, receiver: Widget) -> None:
        self._cancel = threading.Event()

        def emit(event: Event) -> None:
            receiver.post_message(Progressed(event))

        job = Job(emit, self._cancel.is_set)

        def work() -> None:
            try:
                receiver.post_message(Finished(self.engine.run(request, job)))
            except EagleError as error:
                receiver.post_message(Finished(error))

        self._owner.run_worker(work, thread=True)

    def stop(self) -> None:
        self._cancel.set()
