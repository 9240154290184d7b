"""The chat screen, and the commands that concern the whole chat."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import click
from textual import on, work
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import ActiveBinding, BindingType

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.errors import EagleError
from eagle_tui.history import export
from eagle_tui.history.store import History
from eagle_tui.history.tree import Conversation, Opened
from eagle_tui.models import store
from eagle_tui.models.reference import Reference
from eagle_tui.settings.schema import MAX_MESSAGE_CHARACTERS
from eagle_tui.system.files import write_new
from eagle_tui.text import printable
from eagle_tui.ui import actions, ending
from eagle_tui.ui.dropped_path import dropped_path
from eagle_tui.ui.screens.check import CheckScreen
from eagle_tui.ui.screens.dialogs import Chooser, FileChooser, Prompt
from eagle_tui.ui.screens.history import HistoryScreen
from eagle_tui.ui.screens.library import LibraryScreen
from eagle_tui.ui.screens.model_commands import ModelCommands
from eagle_tui.ui.screens.record import RecordScreen
from eagle_tui.ui.widgets.composer import Composer
from eagle_tui.ui.widgets.dialogue import Dialogue
from eagle_tui.ui.widgets.key_footer import KeyFooter


class ChatScreen(ModelCommands):
    BINDINGS: ClassVar[list[BindingType]] = actions.bindings(actions.CHAT_ACTIONS)

    def __init__(
        self,
        settings: ChatSettings,
        reference: Reference | None,
        conversation: Conversation,
        question: str,
    ) -> None:
        super().__init__()
        self.dialogue = Dialogue(settings).add_class("without-footer")
        self.session = self.dialogue.session
        self._settings, self._reference, self._first = settings, reference, conversation
        self._first_question = printable(question)
        self._deleted: list[Conversation] = []

    @property
    def busy(self) -> bool:
        return self.dialogue.busy

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """For the footer: with nothing to stop, that key does something else."""
        active = super().active_bindings
        label = "Leave edit" if self.dialogue.draft.edited else "Last turn"
        for key, each in active.items():
            if each.binding.action == "stop" and not self.busy:
                active[key] = each._replace(binding=replace(each.binding, description=label))
        return active

    def compose(self) -> ComposeResult:
        yield self.dialogue

    def on_mount(self) -> None:
        self.set_focus(self.dialogue.composer)
        self._open(Opened(self._first, None))
        if self._settings.system_given:
            self.session.model.use_settings(self._settings)
        if model := self._model_on_disk():
            self._use_model(model)
        else:
            self._open_models(self._reference)
        if self._first_question and model:
            self.session.ask(self._first_question)
        elif self._first_question:
            self.dialogue.composer.restore(self._first_question)

    def _model_on_disk(self) -> store.ModelFile | None:
        with suppress(EagleError):  # the picker meets it again, and shows it
            return store.on_disk(self._reference) if self._reference else store.default_model()
        return None

    @work
    async def finish_starting(self) -> None:
        self.dialogue.remove_class("without-footer")
        await self.mount(KeyFooter())
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        dialogue = self.dialogue
        match action:
            case "stop":
                return bool(self.busy or dialogue.draft.edited or dialogue.transcript.selected)
            case "new_chat" | "private_chat" | "models" | "history" | "settings" | "presets":
                return not self.busy
            case "editor":  # while it runs, nothing would be drawn or saved
                return not self.busy
            case "next_answer" if dialogue.composer.completions:  # Tab is then the box's
                return False
            case "export":
                return bool(dialogue.transcript.turns)
            case "detach":
                return bool(dialogue.draft.attachments)
        return super().check_action(action, parameters)

    @on(Composer.Commanded)
    async def _run_command(self, message: Composer.Commanded) -> None:
        name, argument = message.command
        if not self.check_action(name, ()):
            word = actions.slash_name(name)
            self._complain(
                f"{word} does not apply {'while the model works' if self.busy else 'here'}."
            )
        elif argument:
            getattr(self, f"action_{name}")(argument)
        else:
            await self._run(name)

    async def _run(self, name: str) -> None:
        await self.run_action(f"app.{name}" if name in actions.APP_ACTIONS else name)

    def action_stop(self) -> None:
        dialogue = self.dialogue
        if self.busy:
            dialogue.stop()
        elif dialogue.draft.edited:
            dialogue.leave_edit()
        else:
            dialogue.transcript.select(None)
        self.refresh_bindings()

    def action_palette(self) -> None:
        every = (*actions.CHAT_ACTIONS, *actions.APP_ACTIONS)
        names = [name for name in every if name != "palette" and self.check_action(name, ())]

        async def run(index: int | None) -> None:
            if index is not None:
                await self._run(names[index])

        titles = [actions.ACTIONS[name].title for name in names]
        keys = [f"{actions.slash_name(name)}  {actions.key_name(self, name)}" for name in names]
        self.app.push_screen(Chooser("Commands", titles, keys), run)

    def action_earlier_turn(self, step: int = -1) -> None:
        self.dialogue.transcript.step(step)
        self.refresh_bindings()

    def action_later_turn(self) -> None:
        self.action_earlier_turn(1)

    def action_page_up(self) -> None:
        self.dialogue.transcript.page(-1)

    def action_page_down(self) -> None:
        self.dialogue.transcript.page(1)

    def action_fold_thinking(self) -> None:
        self.dialogue.transcript.thinking_open ^= True
        self.dialogue.transcript.redraw()

    def action_raw_text(self) -> None:
        transcript = self.dialogue.transcript
        self.dialogue.status.raw = transcript.raw = not transcript.raw
        self.dialogue.status.redraw()
        transcript.redraw()

    def action_new_chat(self) -> None:
        self._open(Opened(Conversation(), None))

    def action_private_chat(self) -> None:
        self._open(Opened(Conversation(), None), private=True)

    def action_history(self) -> None:
        def forget(conversation_id: str) -> None:
            if conversation_id == self.session.conversation.id:
                self.dialogue.leave_edit()
                left = self.dialogue.unsent  # it stays in the box, and leaves the disk
                self.action_new_chat()
                self.dialogue.drafts.ignore(left)

        self.app.push_screen(HistoryScreen(self.session.saver, self._deleted, forget), self._open)

    def _open(self, opened: Opened | None, *, private: bool = False) -> None:
        """A conversation goes on with its own system prompt."""
        dialogue, settings = self.dialogue, self._settings
        if opened is None:
            dialogue.load_earlier_questions()  # some may have been deleted
            return
        dialogue.open(opened, private=private or settings.private)
        turns = dialogue.transcript.turns
        if turns and (last := turns[-1].shown):
            answer = replace(settings.answer, system=last.settings.system)
            settings = replace(settings, answer=answer)
        self.session.model.use_settings(settings)

    @work
    async def action_record(self) -> None:
        try:
            marks = await asyncio.wrap_future(self.session.saver.then(History.marks))
        except EagleError as error:
            self._complain(error)
        else:
            self.app.push_screen(RecordScreen(marks))

    def action_library(self, typed: str = "") -> None:
        self.app.push_screen(LibraryScreen(typed))

    @work
    async def action_attach(self, typed: str = "") -> None:
        path = (
            Path(dropped_path(typed)) if typed else await self.app.push_screen_wait(FileChooser())
        )
        if path:
            self.dialogue.attach(path)

    def action_check(self, typed: str = "") -> None:
        turns = (turn.attachments for turn in reversed(self.dialogue.transcript.turns))
        files = self.dialogue.draft.attachments or next(filter(None, turns), ())
        self.app.push_screen(CheckScreen(typed, files))

    @work
    async def action_export(self, typed: str = "") -> None:
        conversation = self.session.conversation
        hint = "A name that ends in .json gets every branch; any other gets Markdown."
        prompt = Prompt("Export to", hint, f"chat-{conversation.id}.md")
        answer = None if typed else await self.app.push_screen_wait(prompt)
        if name := typed or answer:
            form = export.as_json if name.lower().endswith(".json") else export.as_markdown
            try:
                path = write_new(name, f"{form(conversation)}\n")
            except EagleError as error:
                self._complain(error)
            else:
                self.notify(printable(f"Exported to {path}"), markup=False)

    def action_detach(self) -> None:
        self.dialogue.draft.take_attachments()

    def action_editor(self) -> None:
        composer = self.dialogue.composer
        problem, text = "", None
        try:
            with ending.terminal_lent(self.app):
                try:  # inside, or the screen would not come back
                    text = click.edit(composer.text, extension=".md", require_save=False)
                except (click.ClickException, OSError, UnicodeError) as error:
                    problem = f"{error}. Set $EDITOR to an editor that saves UTF-8."
        except SuspendNotSupported:
            problem = "This terminal cannot hand over to an editor. Write the question here."
        if text and len(text) > MAX_MESSAGE_CHARACTERS:
            problem = f"A question can have {MAX_MESSAGE_CHARACTERS:,} characters. Write less."
        if problem:
            self._complain(problem)
        elif text is not None:
            composer.write(text.rstrip())

    async def action_themes(self) -> None:
        await self.app.run_action("choose_theme")
