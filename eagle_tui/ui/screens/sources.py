"""The passages that an answer was written from, with its facts highlighted."""

import re

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from eagle_tui.claims.words import new_words
from eagle_tui.history.tree import ChatAnswer
from eagle_tui.library.wording import heading_of
from eagle_tui.text import printable
from eagle_tui.ui.screens.dialogs import Dialog
from eagle_tui.ui.widgets.plain_text import PlainText

_MOST_WORDS = 5


class SourcesScreen(Dialog[None]):
    def __init__(self, question: str, answer: ChatAnswer) -> None:
        super().__init__()
        self._sources, candidate = answer.sources, answer.candidate
        self._facts = [printable(fact.text) for fact in candidate.confidence.facts]
        self._words = [word[0] for word in new_words(question, candidate.answer)[:_MOST_WORDS]]

    def compose(self) -> ComposeResult:
        patterns = {
            text: re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)
            for text in self._facts or self._words
        }
        with VerticalScroll(classes="panel") as panel:
            panel.border_title, panel.border_subtitle = "Sources", "↑ ↓ scroll · Esc closes"
            for source in self._sources:
                yield PlainText(heading_of(source), classes="heading")
                passage = Content(printable(source.text))
                for pattern in patterns.values():
                    for match in pattern.finditer(passage.plain):
                        passage = passage.stylize("bold reverse", *match.span())
                yield Static(passage)
            texts = "\n".join(source.text for source in self._sources)
            if absent := [fact for fact in self._facts if not patterns[fact].search(texts)]:
                yield PlainText(
                    f"Not found here in these words: {'; '.join(absent)}", classes="message"
                )
