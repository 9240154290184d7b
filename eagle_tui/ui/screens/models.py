"""Choosing a model, and downloading it: the first screen of a first run."""

import asyncio
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, OptionList, ProgressBar, Static

from eagle_tui.answering.recognition import stored_behaviour
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.confidence.meter import find_meter
from eagle_tui.confidence.profiles.files import setup_of
from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.models.listing import Listed, list_models
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import Converted, Reference, parse_reference
from eagle_tui.models.store import ModelFile
from eagle_tui.system.jobs import EventStream
from eagle_tui.text import format_size, printable
from eagle_tui.ui.dropped_path import dropped_path
from eagle_tui.ui.screens.dialogs import LIST_KEYS, LineInput
from eagle_tui.ui.widgets.key_footer import KeyFooter
from eagle_tui.ui.widgets.options import Options
from eagle_tui.ui.widgets.plain_text import PlainText

_INTRODUCTION = """\
[b $accent]Choose a model[/] with the arrows and Enter.
One that is not on disk is downloaded once; after that Eagle works offline.
“Calibrated” means that its meter was checked against known answers. For any
other, Eagle starts that check while you chat."""


class ModelScreen(Screen[ModelFile | None]):
    """Starts on `wanted` at once, if given. `problem` says why the last model is no use."""

    CSS_PATH = "screens.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop or go back"),
        *LIST_KEYS,
    ]

    def __init__(self, wanted: Reference | None, problem: str, settings: ChatSettings) -> None:
        super().__init__()
        self._wanted = wanted
        self._offline, self._settings = settings.offline, settings
        self._rows = list_models()
        self._options = Options(*(_describe(row, "") for row in self._rows))
        self._options.can_focus = False  # whatever is typed or pasted goes into the box
        self._other = LineInput(
            placeholder="Or type a .gguf path, an Ollama name, or OWNER/REPO:QUANT on Hugging Face"
        )
        self._message = PlainText(problem, classes="message error")
        self._bar = ProgressBar()
        self._download: EventStream[ModelFile] | None = None
        self.busy = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="column"):
            yield Static(_INTRODUCTION, id="introduction")
            yield self._options
            yield self._other
            yield self._message
            yield self._bar
        yield KeyFooter()

    def on_mount(self) -> None:
        self._set_busy(False)
        preferred = (i for i, row in enumerate(self._rows) if row.path or row.is_recommended)
        self._options.highlighted = next(preferred, 0)
        if self._wanted is not None:
            self._fetch(self._wanted)
        self._find_profiles()

    @work
    async def _find_profiles(self) -> None:
        """Row by row, since it reads from every file."""
        for index, row in enumerate(self._rows):
            calibration = await asyncio.to_thread(_calibration, row, self._settings)
            self._options.replace_option_prompt_at_index(index, _describe(row, calibration))

    def action_stop(self) -> None:
        if self.busy and self._download:
            self._download.cancel()
        else:
            self.dismiss(None)

    async def action_move(self, action: str) -> None:
        if not self.busy:
            await self._options.run_action(action)

    def on_input_changed(self) -> None:
        """Enter is for the text from now on, until an arrow chooses a row again."""
        self._options.highlighted = None

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        row = self._rows[event.option_index]
        if row.foreign is None or not row.foreign.problem:
            self._fetch(row.reference)
        elif repo := row.foreign.equivalent:
            self._say(
                f"Only Ollama loads {row.name}: {row.foreign.problem}. "
                f"Enter downloads the same model as a standard file, about {format_size(row.size)}."
            )
            self._other.value = f"hf:{repo}"
        else:
            self._say(str(row.foreign.refusal()), error=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._options.highlighted is not None:
            self._options.action_select()
            return
        try:
            self._fetch(parse_reference(dropped_path(event.value)))
        except EagleError as error:
            self._say(str(error), error=True)

    def _fetch(self, reference: Reference) -> None:
        if self.busy:
            return
        self._download = EventStream(partial(ensure_model, reference, offline=self._offline))
        self._set_busy(True)
        self._say(f"Fetching {reference.name}…")
        self._follow(reference, self._download)

    @work
    async def _follow(self, reference: Reference, download: EventStream[ModelFile]) -> None:
        stage = ""
        async for progress in download:
            if progress.stage != stage:
                stage = progress.stage
                self._bar.update(total=None)  # forget the last stage's speed
            self._bar.update(total=progress.total, progress=progress.done)
            self._say(f"{stage} {reference.name}: {progress.amount}")
        self._set_busy(False)
        try:
            model = download.result()
        except CancelledError:
            self._say("Stopped. Choose it again to go on from where it was.")
        except EagleError as error:
            self._say(str(error), error=True)
        else:
            while self.app.screen is not self:  # help may be open on top
                await self.app.pop_screen()
            self.dismiss(model)

    def _set_busy(self, busy: bool) -> None:
        self.busy = self._bar.display = self._options.disabled = busy
        self._other.display = not busy
        if busy:
            self._bar.update(total=None)
        else:
            self._other.focus()

    def _say(self, text: str, *, error: bool = False) -> None:
        self._message.set_class(error, "error")
        self._message.show(text)


def _calibration(row: Listed, settings: ChatSettings) -> str:
    path = row.reference.target if isinstance(row.reference, Converted) else row.path
    try:
        weights = ModelFile(row.reference, path).weights if path else ""
    except EagleError:
        return "unreadable"
    setup = setup_of(weights, settings.engine, settings.answer.system, settings.scoring.prompt)
    behaviour = stored_behaviour(path, settings.engine.chat_template) if path else None
    if profile := find_meter(setup, None, behaviour).profile:
        return "calibrated" if profile.informative else "no meter"
    return "not calibrated"


def _describe(row: Listed, calibration: str) -> Content:
    entry = row.entry  # whose name holds the quantization
    facts = (
        [row.fit, calibration, entry.summary] if entry else [row.quantization, row.fit, calibration]
    )
    return Content.assemble(
        (f"{printable(row.name):<24} ", "bold"),
        f"{format_size(row.size):>7}  {row.status}\n",
        (printable(f"  {' · '.join(filter(None, facts))}"), "dim"),
    )
