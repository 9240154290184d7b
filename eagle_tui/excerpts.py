"""Cutting attachments that are too large for the window down to what fits the question."""

from dataclasses import dataclass, replace

from eagle_tui.confidence.exchange import typed_text
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.jobs import Job
from eagle_tui.library.attachments import excerpt
from eagle_tui.messages import Attachment, Message, from_user

_FEWEST_CHARACTERS = 100
_MOST_TOKENS_FOR_A_CHARACTER = 4


@dataclass(frozen=True)
class Excerpted:
    """The model gets these `messages`. The last has only parts of the files in `names`."""

    messages: tuple[Message, ...]
    names: tuple[str, ...]

    @property
    def notice(self) -> str:
        return (
            f"Too large for the window: {', '.join(self.names)}. The model gets only the passages "
            "that fit the question."
        )


def excerpted(engine: Engine, request: Request, job: Job) -> Excerpted | None:
    """A later question gets passages of its own from such a file."""
    window = engine.load(job).window

    def fits(message: Message) -> bool:
        return not engine.refusals([replace(request, messages=(message,))], job)[0]

    def cut(message: Message) -> Message:
        """To about a quarter of the window, so that there is room to go on talking."""
        question, characters = typed_text(message), window // len(_files(message))
        while True:
            files = (excerpt(each, question, characters) for each in _files(message))
            shorter, characters = from_user(*files, question), characters // 2
            if characters < _FEWEST_CHARACTERS or fits(shorter):
                return shorter

    messages, large = list(request.messages), list[Attachment]()
    for index, message in enumerate(messages):
        is_small = len(message.content) * _MOST_TOKENS_FOR_A_CHARACTER < window // 2
        if _files(message) and not (is_small or fits(message)):
            messages[index], large = cut(message), _files(message)
    if not large:
        return None
    if not _files(request.question):
        messages[-1] = cut(from_user(*large, typed_text(request.question)))
    elif messages[-1] is request.question:
        large = []
    names = (each.name for each in large if each not in messages[-1].parts)
    return Excerpted(tuple(messages), tuple(names))


def _files(message: Message) -> list[Attachment]:
    return [part for part in message.parts if isinstance(part, Attachment)]
