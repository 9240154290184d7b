"""The scrolling conversation. Only a few turns are mounted, so its length costs nothing."""

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from eagle_tui.chat.session import ChatSession
from eagle_tui.history.tree import Turn
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.widgets.outbox import Outbox
from eagle_tui.ui.widgets.plain_text import PlainText
from eagle_tui.ui.widgets.turn_view import Standing, TurnView

_PAGE = 12
_MOST_MOUNTED = 3 * _PAGE
_WELCOME = """\
[b $accent]E A G L E[/]

A private assistant that scores its own answers.
Nothing that you type leaves this computer.

[b]$reroll[/] rerolls an answer   [b]$palette[/] lists commands   [b]$help[/] explains the meter"""


class Transcript(VerticalScroll, can_focus=False):
    """`selected` is the turn that commands act on; without one, they act on the last."""

    def __init__(self, session: ChatSession) -> None:
        super().__init__()
        self._session = session
        self.turns: list[Turn] = []
        self.selected: Turn | None = None
        self.thinking_open = self.raw = False
        self._range = range(0)
        self._views: dict[Turn, TurnView] = {}
        self._welcome = Static(id="welcome")
        self._earlier, self._later = PlainText(classes="more"), PlainText(classes="more")
        self._column = VerticalGroup()
        self._notices = VerticalGroup()
        self.outbox = Outbox()

    @property
    def current(self) -> Turn | None:
        return self.selected or (self.turns[-1] if self.turns else None)

    def compose(self) -> ComposeResult:
        keys = {name: key_name(self, name) for name in ("reroll", "palette", "help")}
        self._welcome.update(Content.from_markup(_WELCOME, **keys))
        yield self._welcome
        with VerticalGroup(classes="column"):
            yield from (self._earlier, self._column, self._later, self.outbox, self._notices)

    def select(self, turn: Turn | None) -> None:
        """Scroll to `turn`; or, without one, follow the end."""
        self.turns = turns = self._session.conversation.path()
        self.selected = turn if turn in turns[:-1] else None
        if self.selected is None:
            self._range = range(max(len(turns) - _PAGE, 0), len(turns))
            self.anchor()
        else:
            if (index := turns.index(self.selected)) not in self._range:
                self._range = range(max(index - _PAGE // 2, 0), index + _PAGE // 2)
            self.release_anchor()
            self._scroll_later(self.selected, top=False)
        self.redraw()

    def follow_path(self) -> None:
        """The shown path may have changed. A reader who has scrolled up is not pulled back down."""
        self.turns = self._session.conversation.path()
        if self.selected:
            self.select(self.selected)
        else:
            self.redraw()

    def step(self, step: int) -> None:
        if current := self.current:
            index = self.turns.index(current) + step
            self.select(self.turns[min(max(index, 0), len(self.turns) - 1)])

    def redraw(self) -> None:
        turns, first, live = self.turns, self._range.start, self._session.live
        wanted = turns[first : self._range.stop]
        for turn in self._views.keys() - set(wanted):
            self._views.pop(turn).remove()
        last = turns[-1].shown or turns[-1].parent if turns else None
        following: TurnView | None = None
        for index, turn in reversed(list(enumerate(wanted, first))):
            if turn not in self._views:
                self._views[turn] = TurnView(turn)
                self._column.mount(self._views[turn], before=following)
            following, versions = self._views[turn], self._session.conversation.versions(turn)
            following.show(
                Standing(
                    selected=turn is self.current,
                    highlighted=turn is self.selected,
                    out_of_view=last is not None and index < last.dropped,
                    thinking_open=self.thinking_open,
                    raw=self.raw,
                    marks=self._session.model.settings.mark_facts,
                    always_opinion=self._session.model.settings.always_show_rating,
                    can_think=self._session.model.can_think,
                    version=versions.index(turn) + 1,
                    versions=len(versions),
                    live=live if live and live.turn is turn else None,
                )
            )
        later = len(turns) - first - len(wanted)
        self._earlier.show(f"↑ {first:,} earlier turns" if first else "")
        self._later.show(f"↓ {later:,} later turns" if later else "")
        self._welcome.display = not (turns or self.outbox.questions or self._notices.children)

    def stream(self) -> None:
        if (live := self._session.live) and (view := self._views.get(live.turn)):
            view.stream()

    def add_notice(self, text: str, kind: str = "") -> None:
        """It stays until the next question. `kind` is `error`, `news` or nothing."""
        self._welcome.display = False
        self._notices.mount(PlainText(text, classes=f"notice {kind}"))
        if self.selected:
            self.notify(text, markup=False, severity="error" if kind == "error" else "information")
        else:
            self.anchor()

    def clear_notices(self) -> None:
        self._notices.remove_children()
        self._welcome.display = not self.turns

    def page(self, direction: int) -> None:
        if not self._mount_more(direction):
            (self.scroll_page_up if direction < 0 else self.scroll_page_down)(animate=False)

    def on_mouse_scroll_up(self) -> None:
        self._mount_more(-1)

    def on_mouse_scroll_down(self) -> None:
        self._mount_more(1)

    def on_click(self, event: events.Click) -> None:
        if event.widget in (self._earlier, self._later):
            self._mount_more(-1 if event.widget is self._earlier else 1, at_edge_only=False)

    def _mount_more(self, direction: int, *, at_edge_only: bool = True) -> bool:
        start, stop = self._range.start, min(self._range.stop, len(self.turns))
        at_edge = self.scroll_y <= 0 if direction < 0 else self.scroll_y >= self.max_scroll_y
        if (at_edge_only and not at_edge) or (
            start == 0 if direction < 0 else stop == len(self.turns)
        ):
            return False
        edge = self.turns[start if direction < 0 else stop - 1]
        if direction < 0:
            start = max(start - _PAGE, 0)
            self._range = range(start, min(stop, start + _MOST_MOUNTED))
        else:
            self._range = range(max(start, stop + _PAGE - _MOST_MOUNTED), stop + _PAGE)
        self.release_anchor()
        self.redraw()
        self._scroll_later(edge, top=True)
        return True

    def _scroll_later(self, turn: Turn, *, top: bool) -> None:
        """Once the new views have their places."""

        def scroll() -> None:
            has_grown = self.virtual_size.height >= self._column.size.height
            if not (has_grown and all(view.size.height for view in self._views.values())):
                self.set_timer(0.02, scroll)
            elif view := self._views.get(turn):
                self.release_anchor()
                self.scroll_to_widget(view, animate=False, top=top, immediate=True)

        self.call_after_refresh(scroll)
