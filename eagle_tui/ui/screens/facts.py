"""Stepping through an answer's facts: how far to trust each, and what else the model considered."""

from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import OptionList, Static

from eagle_tui.chat.alternatives import Alternative
from eagle_tui.chat.session import ChatSession
from eagle_tui.confidence.wording import fact_verdict
from eagle_tui.errors import EagleError
from eagle_tui.history.tree import ChatAnswer, Turn
from eagle_tui.messages import Fact
from eagle_tui.text import printable
from eagle_tui.ui.actions import keys_of
from eagle_tui.ui.screens.dialogs import Dialog
from eagle_tui.ui.widgets.meter import band_style
from eagle_tui.ui.widgets.options import Options
from eagle_tui.ui.widgets.plain_text import PlainText

_CONTEXT = 60
_MARKS = (True, False)


class FactsScreen(Dialog[Alternative]):
    """Gives the alternative that the answer is to be written on from."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,tab", "step(1)", show=False),
        Binding("left,shift+tab", "step(-1)", show=False),
    ]

    def __init__(self, session: ChatSession, turn: Turn, answer: ChatAnswer, index: int) -> None:
        super().__init__()
        self._session, self._turn, self._answer, self._index = session, turn, answer, index
        self._facts = answer.candidate.confidence.facts
        self._found: dict[Fact, list[Alternative]] = {}
        self._panel = VerticalGroup(classes="panel")
        self._context_line, self._verdict = Static(markup=False), Static(markup=False)
        self._others, self._options = PlainText(), Options()

    @property
    def _fact(self) -> Fact:
        return self._facts[self._index]

    def compose(self) -> ComposeResult:
        with self._panel:
            yield from (self._context_line, self._verdict, self._others, self._options)

    def on_mount(self) -> None:
        self._panel.border_subtitle = "← → step · Enter chooses · Esc closes"
        self.action_step(0)

    def on_key(self, event: events.Key) -> None:
        """The key that opened this goes on to the next doubtful fact."""
        if event.key in keys_of(self, "facts"):
            count = len(self._facts)
            ahead = (
                n for n in range(1, count + 1) if self._facts[(self._index + n) % count].doubtful
            )
            self.action_step(next(ahead, 1))

    def action_step(self, step: int) -> None:
        self._index = (self._index + step) % len(self._facts)
        fact, text = self._fact, self._answer.candidate.answer
        self._panel.border_title = f"Fact {self._index + 1} of {len(self._facts)}"
        before = "…" * (fact.start > _CONTEXT) + text[max(fact.start - _CONTEXT, 0) : fact.start]
        after = text[fact.end : fact.end + _CONTEXT] + "…" * (len(text) > fact.end + _CONTEXT)
        parts = (printable(part).replace("\n", " ") for part in (before, fact.text, after))
        self._context_line.update(Content.assemble(*zip(parts, ("", "b reverse", ""), strict=True)))
        self._verdict.update(Content.styled(fact_verdict(fact), band_style(fact.probability)))
        self._offer(0)
        self._look_for_others(fact)

    @work(exclusive=True)
    async def _look_for_others(self, fact: Fact) -> None:
        self._others.show("Asking what else the model considered…")
        try:
            if fact not in self._found:
                self._found[fact] = await self._session.alternatives(self._turn, self._answer, fact)
        except EagleError as error:
            self._others.show(str(error))
            return
        others = "".join(f", or {each.text}" for each in self._found[fact])
        lead = "The sum gives" if fact.correction else "The model considered"
        said = fact.correction or f"{fact.text}{others or ', and nothing else of note'}"
        self._others.show(f"{lead} {said}.")
        self._offer(self._options.highlighted or 0)

    def _offer(self, highlighted: int) -> None:
        """The marks come first, so that no row moves when the alternatives arrive."""
        mark = self._answer.mark_of(self._fact)
        words = {True: "right", False: "wrong"}
        labels = [
            f"{'✓' if right else '✗'} Marked {words[right]}: take that back"
            if mark == right
            else f"Mark it {words[right]}"
            for right in _MARKS
        ]
        labels += [f"Write on from “{each.text}”" for each in self._found.get(self._fact, [])]
        self._options.set_options(Content(printable(label)) for label in labels)
        self._options.highlighted = highlighted

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        index, fact, others = event.option_index, self._fact, self._found.get(self._fact, [])
        if index < len(_MARKS):
            right = None if self._answer.mark_of(fact) == _MARKS[index] else _MARKS[index]
            self._session.mark_fact(self._turn, self._answer, fact, right)
            self._offer(index)
        elif self.is_active and index - len(_MARKS) < len(others):
            self.dismiss(others[index - len(_MARKS)])
