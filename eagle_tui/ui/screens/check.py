"""`/check`: a text from anywhere, with the line that each sentence rests on. Nothing is saved."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual import events, work
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from eagle_tui.checks.support import Support
from eagle_tui.checks.support_report import CAUTION, report, total
from eagle_tui.errors import EagleError
from eagle_tui.library.attachments import read_attachment
from eagle_tui.messages import Attachment, from_user
from eagle_tui.system.jobs import EventStream, Job
from eagle_tui.text import printable
from eagle_tui.ui.screens.dialogs import Dialog, FileChooser
from eagle_tui.ui.typed_commands import mentioned_files, without_mentions
from eagle_tui.ui.widgets.plain_text import PlainText

_LONGEST_TEXT = 50_000


class CheckScreen(Dialog[None]):
    """The source is what `typed` mentions, or else the chat's `files`, or else is asked for."""

    def __init__(self, typed: str, files: Sequence[Attachment]) -> None:
        super().__init__()
        self._paths, self._text = mentioned_files(typed), without_mentions(typed).strip()
        self._files = [] if self._paths else list(files)
        self._panel, self._report = VerticalScroll(classes="panel"), Static()
        self._gaps, self._status = PlainText(classes="message"), PlainText()

    def compose(self) -> ComposeResult:
        with self._panel:
            self._panel.border_title = "Check a text against its source"
            self._panel.border_subtitle = "Paste a text · ↑ ↓ scroll · Esc closes"
            yield from (self._gaps, self._status, self._report)

    def on_mount(self) -> None:
        self._read_source()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._text = event.text.replace("\r\n", "\n").replace("\r", "\n").strip()
        self._check()

    @work
    async def _read_source(self) -> None:
        paths: list[Path] = self._paths
        if not (paths or self._files):
            chooser = FileChooser()
            chooser.heading = "Check against which document?"
            if not (path := await self.app.push_screen_wait(chooser)):
                return self.action_close()
            paths = [path]
        files, gaps = list(self._files), list[str]()
        self._status.show("Reading the source…")
        try:
            for path in paths:
                reading = EventStream(partial(read_attachment, path, files))
                gaps += [gap.notice async for gap in reading]
                files.append(reading.result())
        except EagleError as error:
            return self._status.show(str(error))
        self._files = files
        self._gaps.show("\n".join(gaps))
        self._check()
        return None

    @work(group="check", exclusive=True)
    async def _check(self) -> None:
        if not (names := ", ".join(each.name for each in self._files)):
            return
        if not self._text:
            self._status.show(f"Paste the text that is to be checked against {names}.")
            return
        self._report.update("")
        if len(self._text) > _LONGEST_TEXT:
            self._status.show(f"A text can have {_LONGEST_TEXT:,} characters here. Paste less.")
            return
        self._status.show(f"Checking against {names}…")
        drawing = partial(_drawn, printable(self._text), self._files)
        counts, sentences = await EventStream(drawing).outcome()
        self._status.show(f"Against {names}. {counts}")
        self._report.update(sentences)


def _drawn(text: str, files: Sequence[Attachment], _job: Job) -> tuple[str, Content]:
    evidence = Support().examine(text, [from_user(*files)], ())
    rows = list[Content]()
    for sentence in report(text, evidence):
        said = Content(text[sentence.start : sentence.end].replace("\n", " "))
        for mark in sentence.marks:
            span = mark.start - sentence.start, mark.end - sentence.start
            said = said.stylize("underline $text-warning", *span)
        rows += [Content(), said]
        for note, is_mark in sentence.notes(text):
            rows.append(
                Content.styled(f"  {printable(note)}", "$text-warning" if is_mark else "dim")
            )
    return total(evidence), Content("\n").join([*rows, Content(), Content.styled(CAUTION, "dim")])
