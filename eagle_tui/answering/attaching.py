"""Reading a question's files, and cutting those that are too large for the window."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.library.attachments import LeftOut, excerpt, read_attachment
from eagle_tui.messages import Attachment, Message, from_user
from eagle_tui.system.jobs import Job

_PIPED = "piped input"
_FEWEST_CHARACTERS = 100
_MOST_TOKENS_FOR_A_CHARACTER = 4


@dataclass(frozen=True)
class Excerpted:
    """The model gets these `messages`. The last has only parts of the files in `names`.

    `whole` are the messages before the cut.
    """

    messages: tuple[Message, ...]
    names: tuple[str, ...]
    whole: tuple[Message, ...]

    @property
    def notice(self) -> str:
        names = ", ".join(self.names)
        return names and (
            f"Too large for the window: {names}. The model gets only the passages that fit the "
            "question."
        )


def read_attachments(paths: Iterable[Path]) -> tuple[list[Attachment], tuple[str, ...]]:
    """Also the notices of what could not be read in them."""
    files, gaps = list[Attachment](), list[LeftOut]()
    for path in paths:
        files.append(read_attachment(path, files, Job(gaps.append)))
    return files, tuple(gap.notice for gap in gaps)


def excerpted(engine: Engine, request: Request, job: Job, *, cuts_text: bool) -> Excerpted | None:
    """A later question gets passages of its own from such a file."""
    window = engine.load(job).window

    def fits(message: Message) -> bool:
        is_small = len(message.content) * _MOST_TOKENS_FOR_A_CHARACTER < window // 2
        return is_small or not engine.refusals([replace(request, messages=(message,))], job)[0]

    def cut(message: Message) -> Message:
        """To about a quarter of the window, so that there is room to go on talking."""
        question, characters = message.typed, window // len(message.files)
        while True:
            files = (excerpt(each, question, characters) for each in message.files)
            shorter, characters = from_user(*files, question), characters // 2
            if characters < _FEWEST_CHARACTERS or fits(shorter):
                return shorter

    messages, large = list(request.messages), tuple[Attachment, ...]()
    texts = [part for part in request.question.parts if isinstance(part, str)]
    if cuts_text and len(texts) > 1 and not fits(from_user(*texts)):
        files = *request.question.files, Attachment(_PIPED, texts.pop())
        messages[-1] = from_user(*files, *texts)
    question, whole = messages[-1], tuple(messages)
    for index, message in enumerate(messages):
        if message.files and not fits(message):
            messages[index], large = cut(message), message.files
    if not large:
        return None
    if not question.files:
        messages[-1] = cut(from_user(*large, question.typed))
    elif messages[-1] is question:
        large = ()
    names = (each.name for each in large if each not in messages[-1].parts)
    return Excerpted(tuple(messages), tuple(names), whole)
