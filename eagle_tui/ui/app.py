"""The application: themes, and the keys that work on every screen."""

import gc
import time
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import AwaitMount
from textual.widgets import Input, TextArea

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.errors import EagleError
from eagle_tui.history.tree import Conversation
from eagle_tui.models.reference import Reference
from eagle_tui.settings.file import SettingsFile
from eagle_tui.text import printable
from eagle_tui.ui import actions, safe_paste, themes
from eagle_tui.ui.clipboard import copy
from eagle_tui.ui.screens.chat import ChatScreen
from eagle_tui.ui.screens.dialogs import Chooser
from eagle_tui.ui.screens.help import HelpScreen
from eagle_tui.ui.screens.models import ModelScreen

_STARTED_SECONDS, _SECOND_PRESS_SECONDS = 0.2, 2.0


class EagleApp(App[None]):
    TITLE = "Eagle"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # Textual's parses its entries as markup; the chat has its own
    BINDINGS: ClassVar[list[BindingType]] = [
        *actions.bindings(actions.APP_ACTIONS),
        Binding("ctrl+c", "interrupt", show=False, priority=True),
    ]

    def __init__(
        self,
        settings: ChatSettings,
        reference: Reference | None,
        conversation: Conversation,
        question: str = "",
    ) -> None:
        super().__init__()
        safe_paste.install()
        self.keys = settings.keys
        self.chat = ChatScreen(settings, reference, conversation, question)
        self._quit_offered_until = 0.0
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = settings.theme or themes.DARK.name
        self._styled_with = self.get_css_variables()
        self.stylesheet.set_variables(self._styled_with)

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse and apply it all a second time at the start, for the same theme."""
        if (variables := self.get_css_variables()) != self._styled_with:
            self._styled_with = variables
            super().refresh_css(animate)

    async def on_mount(self) -> None:
        await AwaitMount(self.chat, [self.chat])  # keys that came sooner would find no box
        if self.keys:
            self.set_keymap(actions.keymap(self.keys))
        self.set_timer(_STARTED_SECONDS, self._finish_starting)

    def _finish_starting(self) -> None:
        """What would hold up the first frame and the first keys."""
        gc.freeze()
        gc.enable()
        self.chat.finish_starting()

    def get_default_screen(self) -> ChatScreen:
        return self.chat

    def get_key_display(self, binding: Binding) -> str:
        return actions.spelled(binding.key).replace("Ctrl+", "^")

    def action_help(self) -> None:
        if isinstance(self.screen, HelpScreen):
            self.screen.action_close()
        else:
            self.push_screen(HelpScreen())

    def action_light_or_dark(self) -> None:
        self._keep_theme((themes.LIGHT if self.current_theme.dark else themes.DARK).name)

    def action_choose_theme(self) -> None:
        def chosen(index: int | None) -> None:
            if index is not None:
                self._keep_theme(themes.NAMES[index])

        self.push_screen(Chooser("Themes", themes.NAMES), chosen)

    def _keep_theme(self, name: str) -> None:
        self.theme = name
        try:
            if not self.chat.session.private:
                SettingsFile().save({"theme": name})
        except EagleError as error:
            self.notify(printable(f"The theme is not saved. {error}"), markup=False)

    def action_interrupt(self) -> None:
        """Ctrl+C does the least drastic thing that it could mean."""
        screen = self.screen
        selected = screen.get_selected_text()
        if not selected and isinstance(self.focused, TextArea | Input):
            selected = self.focused.selected_text
        if isinstance(screen, ChatScreen | ModelScreen) and screen.busy:
            screen.action_stop()
        elif selected:
            copy(self, selected)
            screen.clear_selection()
        elif time.monotonic() < self._quit_offered_until:
            self.exit()
        else:
            self._quit_offered_until = time.monotonic() + _SECOND_PRESS_SECONDS
            self.notify("Press Ctrl+C again to quit.", timeout=_SECOND_PRESS_SECONDS)
