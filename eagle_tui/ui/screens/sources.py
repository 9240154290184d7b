"""The passages that an answer was written from, with its facts highlighted."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from eagle_tui.checks import examined
from eagle_tui.checks.support import Support, as_whole_words
from eagle_tui.claims.words import new_words
from eagle_tui.history.tree import ChatAnswer
from eagle_tui.library.wording import heading_of
from eagle_tui.messages import from_user
from eagle_tui.text import printable
from eagle_tui.ui.screens.dialogs import Dialog
from eagle_tui.ui.widgets.plain_text import PlainText

_MOST_WORDS = 5


class SourcesScreen(Dialog[None]):
    def __init__(self, question: str, answer: ChatAnswer) -> None:
        super().__init__()
        self._sources, candidate = answer.sources, answer.candidate
        checked = examined(candidate, [from_user(question)], answer.sources, everything=True)
        self._verdicts = {
            printable(candidate.answer[each.start : each.end]): each.verdict
            for each in checked.evidence or ()
            if each.check == Support.name and each.verdict
        }
        self._words = [word[0] for word in new_words(question, candidate.answer)[:_MOST_WORDS]]

    def compose(self) -> ComposeResult:
        patterns = [as_whole_words(text) for text in self._verdicts or self._words]
        with VerticalScroll(classes="panel") as panel:
            panel.border_title, panel.border_subtitle = "Sources", "↑ ↓ scroll · Esc closes"
            for source in self._sources:
                yield PlainText(heading_of(source), classes="heading")
                passage = Content(printable(source.text))
                for pattern in patterns:
                    for match in pattern.finditer(passage.plain):
                        passage = passage.stylize("bold reverse", *match.span())
                yield Static(passage)
            if absent := [fact for fact, said in self._verdicts.items() if said == "not_found"]:
                yield PlainText(
                    f"Not found here in these words: {'; '.join(absent)}", classes="message"
                )
