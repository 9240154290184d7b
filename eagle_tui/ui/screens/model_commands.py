"""The commands that choose, set up and calibrate the chat's model."""

import asyncio
from typing import Any

from textual import on, work

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.errors import EagleError
from eagle_tui.helpers.offer import is_due
from eagle_tui.models import store
from eagle_tui.models.helper_files import missing_helpers
from eagle_tui.models.reference import Reference, names_helpers, parse_reference
from eagle_tui.settings.file import SettingsFile
from eagle_tui.settings.kinds import typed_setting
from eagle_tui.text import printable
from eagle_tui.ui import actions
from eagle_tui.ui.screens.dialogs import Chooser
from eagle_tui.ui.screens.models import ModelScreen
from eagle_tui.ui.screens.settings import SettingsScreen
from eagle_tui.ui.screens.turn_commands import TurnCommands
from eagle_tui.ui.widgets.dialogue import Dialogue
from eagle_tui.ui.widgets.offer_lines import GpuLine, HelpersLine

_BUSY_SECONDS = 0.2


class ModelCommands(TurnCommands):
    _settings: ChatSettings

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        match action:
            case "calibrate":
                return self.session.model.calibrating is not None
            case "gpu":
                return self.session.model.gpu_offer is not None
        return super().check_action(action, parameters)

    def action_calibrate(self) -> None:
        if calibrating := self.session.model.calibrating:
            calibrating.want(not calibrating.wanted)

    @work
    async def action_gpu(self) -> None:
        model = self.session.model
        if (offer := model.gpu_offer) is None:
            return
        if offer.activity:
            offer.stop()
            return
        if model.calibrating:  # it would spoil the timing
            model.calibrating.want(False)
        if await offer.take():
            while self.session.busy:
                await asyncio.sleep(_BUSY_SECONDS)
            if model.assistant:
                self._use_model(model.assistant.model)

    def action_settings(self, typed: str = "") -> None:
        settings = self.session.model.settings
        values = settings.changeable | {"window": settings.engine.window}
        try:
            if typed:
                self._use_values(values | (change := typed_setting(typed, values)))
                self.notify(f"{min(change)} is set, for now.")
            else:
                self.app.push_screen(SettingsScreen(values), self._use_values)
        except EagleError as error:
            self._complain(error)

    @work
    async def action_presets(self) -> None:
        try:
            file = SettingsFile()
        except EagleError as error:
            self._complain(error)
            return
        key = actions.key_name(self, "settings")
        labels = [*file.presets, f"No preset ({key} makes one)"]
        if (index := await self.app.push_screen_wait(Chooser("Presets", labels))) is not None:
            self._use_values(file.with_preset([*file.presets, None][index]))

    def _use_values(self, values: dict[str, Any] | None) -> None:
        if values is not None:
            self._settings = self._settings.with_values(values)
            model = self.session.model
            must_load = self._settings.engine != model.settings.engine
            model.use_settings(self._settings)
            if must_load and model.assistant:
                self._use_model(model.assistant.model)

    def action_helpers(self, may_stop: bool = True) -> None:
        if not missing_helpers():
            self.notify("The helpers are on disk.")
        elif self._settings.offline:
            self._complain("The helpers are not on disk, and --offline forbids a download.")
        else:
            self._helpers_line().fetch(may_stop=may_stop)

    def _helpers_line(self) -> HelpersLine:
        """Most chats never need one."""
        if not self.query(HelpersLine):
            self.dialogue.mount(HelpersLine(self.session), after=self.query_one(GpuLine))
        return self.query_one(HelpersLine)

    def action_models(self, typed: str = "") -> None:
        if names_helpers(typed):
            self.action_helpers()
            return
        try:
            wanted = parse_reference(typed) if typed else None
            if model := wanted and store.on_disk(wanted):
                self._use_chosen(model)
            else:
                self._open_models(wanted)
        except EagleError as error:
            self._complain(error)

    def _open_models(self, wanted: Reference | None = None, problem: str = "") -> None:
        screen = ModelScreen(wanted, problem, self.session.model.settings)
        self.app.push_screen(screen, self._use_chosen)

    def _use_chosen(self, model: store.ModelFile | None) -> None:
        if model is None:
            return
        may_offer = not (self._settings.offline or self.session.private)
        if self.session.model.assistant is None and may_offer and is_due("first_model"):
            self._helpers_line().offer()
        self._use_model(model, calibrates=not self.session.private)

    def _use_model(self, model: store.ModelFile, *, calibrates: bool = False) -> None:
        self.session.model.use(model, calibrates=calibrates)
        self.call_after_refresh(self.session.model.load)  # which would slow the first frame

    @on(Dialogue.ModelUnusable)
    def _model_unusable(self, message: Dialogue.ModelUnusable) -> None:
        if self.is_active:
            self._open_models(problem=message.problem)
        else:
            self.dialogue.transcript.add_notice(message.problem, "error")

    def _complain(self, problem: object) -> None:
        self.notify(printable(str(problem)), severity="error", markup=False, timeout=10)
