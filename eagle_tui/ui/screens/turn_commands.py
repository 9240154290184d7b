"""The commands that act on one turn: the selected one, or else the last."""

from dataclasses import replace

from textual import on, work
from textual.screen import Screen

from eagle_tui.chat.alternatives import Alternative
from eagle_tui.chat.round import grouped
from eagle_tui.chat.session import ChatSession
from eagle_tui.claims.words import new_words
from eagle_tui.history import export
from eagle_tui.history.tree import ChatAnswer, Mark, Turn, as_title
from eagle_tui.ui import markdown
from eagle_tui.ui.clipboard import copy
from eagle_tui.ui.screens.dialogs import Chooser, Prompt
from eagle_tui.ui.screens.facts import FactsScreen
from eagle_tui.ui.screens.inspector import InspectorScreen
from eagle_tui.ui.screens.sources import SourcesScreen
from eagle_tui.ui.widgets.candidates import Card
from eagle_tui.ui.widgets.dialogue import Dialogue
from eagle_tui.ui.widgets.turn_view import TurnView

_SHORT_ANSWER_WORDS = 3
_RIGHT_ANSWER = (
    "With it, this question can go into a calibration of your own. Skip it if there is no short "
    "answer, or if the question needs the chat before it."
)


class TurnCommands(Screen[None]):
    dialogue: Dialogue
    session: ChatSession

    @property
    def _subject(self) -> tuple[Turn, ChatAnswer]:
        turn = self.dialogue.transcript.current
        assert turn is not None
        assert turn.shown is not None
        return turn, turn.shown

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session, turn = self.session, self.dialogue.transcript.current
        answer = turn.shown if turn and not (session.live and session.live.turn is turn) else None
        idle = answer is not None and not self.dialogue.busy
        match action:
            case "inspect" | "copy" | "mark_right" | "mark_wrong":
                return answer is not None
            case "sources":
                return answer is not None and bool(answer.sources)
            case "reroll" | "look_up":
                return idle and session.model.assistant is not None
            case "think":
                is_thinking = session.live is not None and session.live.is_thinking
                return is_thinking or (idle and session.model.can_think)
            case "edit" | "facts":
                return idle
            case "next_answer" | "previous_answer":
                return idle and turn is not None and len(turn.answers) > 1
            case "next_version":
                return idle and turn is not None and len(session.conversation.versions(turn)) > 1
        return True

    @on(TurnView.Clicked)
    async def _turn_clicked(self, message: TurnView.Clicked) -> None:
        transcript = self.dialogue.transcript
        if message.turn in transcript.turns:
            transcript.selected = None if message.turn is transcript.turns[-1] else message.turn
            transcript.redraw()
            self.refresh_bindings()
            if message.action:
                await self.run_action(message.action)

    @on(Card.Kept)
    def _card_clicked(self, message: Card.Kept) -> None:
        turn = self.dialogue.transcript.current
        if turn and message.answer in turn.answers and not self.session.busy:
            self.dialogue.choose(turn, message.answer)

    def action_reroll(self) -> None:
        self.dialogue.leave_edit()
        self.dialogue.transcript.clear_notices()
        self.session.reroll(self._subject[0])

    def action_think(self) -> None:
        if self.session.busy:
            self.session.end_thought()
            return
        self.dialogue.leave_edit()
        self.dialogue.transcript.clear_notices()
        self.session.think_over(self._subject[0])

    def action_next_answer(self, step: int = 1) -> None:
        turn, shown = self._subject
        order = [answer for group in grouped(turn) for answer in group]
        self.dialogue.choose(turn, order[(order.index(shown) + step) % len(order)])

    def action_previous_answer(self) -> None:
        self.action_next_answer(-1)

    def action_next_version(self) -> None:
        turn = self._subject[0]
        versions = self.session.conversation.versions(turn)
        other = versions[(versions.index(turn) + 1) % len(versions)]
        self.dialogue.choose(other, other)

    def action_edit(self) -> None:
        self.dialogue.edit(self._subject[0])

    def action_inspect(self) -> None:
        self.app.push_screen(InspectorScreen(self._subject[1]))

    def action_facts(self, index: int | None = None) -> None:
        turn, answer = self._subject
        if not (facts := answer.candidate.confidence.facts):
            self.notify("Eagle found no names, dates or numbers to check in this answer.")
            return

        def write_on(alternative: Alternative | None) -> None:
            if alternative and not self.session.busy:
                self.dialogue.leave_edit()
                self.session.write_on(turn, answer, alternative)
            self.dialogue.transcript.redraw()

        if index is None:
            index = next((number for number, fact in enumerate(facts) if fact.doubtful), 0)
        self.app.push_screen(FactsScreen(self.session, turn, answer, index), write_on)

    def action_look_up(self) -> None:
        self.dialogue.leave_edit()
        self.dialogue.transcript.clear_notices()
        self.session.look_up(self._subject[0])

    def action_sources(self) -> None:
        turn, answer = self._subject
        self.app.push_screen(SourcesScreen(turn.question, answer))

    def action_copy(self) -> None:
        text, conversation = self._subject[1].candidate.answer, self.session.conversation
        codes = markdown.code_blocks(text)
        labels = ["The answer", *(f"Code: {as_title(code)}" for code in codes), "The conversation"]

        def chosen(index: int | None) -> None:
            if index is not None:
                texts = [text, *codes]
                copy(
                    self.app,
                    texts[index] if index < len(texts) else export.as_markdown(conversation),
                )

        self.app.push_screen(Chooser("Copy", labels), chosen)

    def action_mark_right(self) -> None:
        self._mark(*self._subject, right=True)

    def action_mark_wrong(self) -> None:
        self._mark(*self._subject, right=False)

    @work(group="mark")
    async def _mark(self, turn: Turn, answer: ChatAnswer, *, right: bool) -> None:
        """The same mark again takes it back."""
        if answer.mark and answer.mark.right == right:
            self._set_mark(answer, None)
            return
        self._set_mark(answer, mark := Mark(right))
        if self.session.private:
            return
        text = answer.candidate.answer
        words = new_words(turn.question, text)
        short = right and 0 < len(words) <= _SHORT_ANSWER_WORDS
        guess = text[words[0].start() : words[-1].end()] if short else ""
        prompt = Prompt("The right answer, in a few words", _RIGHT_ANSWER, guess)
        if expected := await self.app.push_screen_wait(prompt):
            self._set_mark(answer, replace(mark, expected=expected))

    def _set_mark(self, answer: ChatAnswer, mark: Mark | None) -> None:
        self.session.mark(answer, mark)
        self.dialogue.transcript.redraw()
