"""A turn's answers side by side, while they stream and afterwards."""

from dataclasses import dataclass
from string import ascii_uppercase

from textual import events
from textual.containers import ItemGrid
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from eagle_tui.chat.round import Round, grouped
from eagle_tui.claims.words import new_words
from eagle_tui.history.tree import ChatAnswer, Turn
from eagle_tui.text import printable
from eagle_tui.ui.widgets.meter import coloured_headline

_CARD_WIDTH = 36
_EXCERPT = 60


class Card(Static):
    ALLOW_SELECT = False

    @dataclass
    class Kept(Message):
        answer: ChatAnswer

    answer: ChatAnswer | None = None

    def fill(self, title: str, text: str, answer: ChatAnswer | None, *, kept: bool) -> None:
        self.answer, self.border_title = answer, Content(title)
        self.border_subtitle = (
            coloured_headline(answer.candidate.confidence, brief=True) if answer else ""
        )
        self.set_class(kept, "kept")
        if text != str(self.content):
            self.update(Content(text))

    def on_click(self, event: events.Click) -> None:
        event.stop()
        if self.answer:
            self.post_message(self.Kept(self.answer))


class Candidates(ItemGrid):
    def __init__(self) -> None:
        super().__init__(min_column_width=_CARD_WIDTH)
        self._cards: list[Card] = []
        self.display = False

    def show(self, turn: Turn, live: Round | None) -> None:
        """Answers that agree stand together, and share a letter."""
        count = len(turn.answers) + (live.count if live else 0)
        new = [Card(markup=False) for _ in range(len(self._cards), count)]
        self._cards += new
        self.mount_all(new)
        for spare in self._cards[count:]:
            spare.remove()
        del self._cards[count:]

        cards, shown = iter(self._cards), turn.shown
        for number, group in enumerate(grouped(turn)):
            letter = ascii_uppercase[number % len(ascii_uppercase)]
            name = f"{letter} · {len(group)} agree" if len(group) > 1 else letter
            for answer in group:
                note = (
                    " · kept" if answer is shown else " · has follow-ups" * bool(answer.follow_ups)
                )
                note = " · library" * bool(answer.sources) + note
                note = " · thought" * bool(answer.candidate.thinking) + note
                text = _excerpt(turn.question, answer.candidate.answer)
                next(cards).fill(name + note, text, answer, kept=answer is shown)
        if live:
            self.stream(live)

    def stream(self, live: Round) -> None:
        cards = self._cards[-live.count :]
        for card, answer, thinking in zip(cards, live.answers, live.thoughts, strict=False):
            text = answer or thinking
            tail = "…" * (len(text) > _EXCERPT) + _one_line(text[-_EXCERPT:])
            title = "thinking" if thinking and not answer else "sampling"
            card.fill(title, tail, None, kept=False)


def _excerpt(question: str, text: str) -> str:
    """Most answers open by repeating the question, so that is cut first."""
    if len(text) > _EXCERPT and (words := new_words(question, text[: 10 * _EXCERPT])):
        spare = text.find(" ", len(text) - _EXCERPT) + 1
        start = min(words[0].start(), spare or len(text))
        text = "…" * bool(start) + text[start:]
    return _one_line(text[: _EXCERPT + 1]) + "…" * (len(text) > _EXCERPT + 1)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
