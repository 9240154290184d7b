"""Documents that go with a question, and the parts of one that is too large for the window."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.helpers.client import Helpers, helpers
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import USUAL, Passage, Section, passages_of, sections_of
from eagle_tui.library.ranking import RERANKED, Ranker
from eagle_tui.library.reading import DocumentReader, is_plain
from eagle_tui.library.vectors import label_of
from eagle_tui.messages import Attachment
from eagle_tui.settings.schema import MAX_MESSAGE_CHARACTERS
from eagle_tui.system.jobs import Job
from eagle_tui.text import printable

MAX_ATTACHMENTS = 20
_GAP = "\n[…]\n"


@dataclass(frozen=True)
class LeftOut:
    """The event for a file of which only a part could be read."""

    notice: str


def read_attachment(path: Path, others: Sequence[Attachment], job: Job) -> Attachment:
    if len(others) >= MAX_ATTACHMENTS:
        raise EagleError(f"A question can have {MAX_ATTACHMENTS} files. Send these first.")
    if "\0" in str(path):
        raise EagleError(f"Cannot read {path}: no name can hold a NUL. Check the path.")
    try:
        with DocumentReader(job) as reader:
            document = reader.read(path)
    except UnreadableError as error:
        raise EagleError(f"Cannot read {path}: {error}.") from error
    if document.left_out:
        job.emit(LeftOut(printable(f"Only a part of {path.name} was read: {document.left_out}.")))
    text = "".join(section.text for section in document.sections)
    if len(text) + sum(len(other.text) for other in others) > MAX_MESSAGE_CHARACTERS:
        raise EagleError(
            f"With {path}, the files are over the limit of {MAX_MESSAGE_CHARACTERS:,} characters. "
            "Add it to the library instead: eagle library add FILE"
        )
    return Attachment(printable(path.name), text)


def excerpt(attachment: Attachment, question: str, characters: int) -> Attachment:
    """Its opening, which says what it is, and the passages that fit, in their own order."""
    if len(attachment.text) <= characters:
        return attachment
    passages, best = _searched(attachment, question, max(characters // USUAL, RERANKED), helpers())
    chosen = _filled(passages, range(len(passages)), min(USUAL, characters // 3))
    whole = [row for row, text in chosen.items() if text == passages[row].text]
    room = characters - sum(len(text) + len(_GAP) for text in chosen.values())
    others = (row for row in best or range(len(passages)) if row not in whole)
    for row, text in _filled(passages, others, room).items():
        chosen[row] = max(text, chosen.get(row, ""), key=len)
    return Attachment(attachment.name, _GAP.join(chosen[row] for row in sorted(chosen)))


def _filled(passages: list[Passage], rows: Iterable[int], room: int) -> dict[int, str]:
    """What does not fit is cut from the last."""
    texts = {}
    for row in rows:
        if room <= 0:
            break
        texts[row] = passages[row].text[:room]
        room -= len(texts[row]) + len(_GAP)
    return texts


@lru_cache(MAX_ATTACHMENTS)
def _searched(
    attachment: Attachment, question: str, limit: int, _helpers: Helpers | None
) -> tuple[list[Passage], list[int]]:
    """Remembered, because each later turn of a chat cuts its earlier messages again."""
    name, text = attachment.name, attachment.text
    passages = list(passages_of([Section(text)] if is_plain(name) else sections_of(text)))
    ranker = Ranker(question, Job())
    hits = ranker.ranked(ranker.hits_among(passages, label_of(name, None)), limit)
    return passages, [hit.row for hit in hits]
