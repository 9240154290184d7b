"""Documents that go with a question, and the parts of one that is too large for the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import LONGEST, Section, passages_of, sections_of
from eagle_tui.library.reading import DocumentReader, is_plain
from eagle_tui.library.search import search_among, search_words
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
    """The passages that fit the question, in their own order; or else its beginning."""
    if len(attachment.text) <= characters:
        return attachment
    name, text = attachment.name, attachment.text
    passages = list(passages_of([Section(text)] if is_plain(name) else sections_of(text)))
    most = characters // LONGEST + 1
    best = [hit.row for hit in search_among(passages, search_words(question), most)]
    chosen, room = dict[int, str](), characters
    for row in best or range(len(passages)):  # what does not fit is cut from the worst
        if room > 0:
            chosen[row] = passages[row].text[:room]
            room -= len(chosen[row]) + len(_GAP)
    return Attachment(name, _GAP.join(chosen[row] for row in sorted(chosen)))
