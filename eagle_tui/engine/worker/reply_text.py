"""A reply's bytes as thinking and answer text, while they stream."""

import codecs
from collections.abc import Sequence

from gguf_bridge.formats import THINK_TAGS, ReplyFormat


class ReplyText:
    """Splits a reply so that the streamed pieces add up to exactly the final text.

    Half a character, what may be the start of a tag, and trailing white space are held back.
    The answer ends before the format's tail or any of `stop`, and `ended_by` is then that text.
    """

    def __init__(
        self,
        tags: ReplyFormat = THINK_TAGS,
        *,
        starts_thinking: bool = False,
        stop: Sequence[str] = (),
    ) -> None:
        self.thinking = ""
        self.answer = ""
        self.ended_by: str | None = None
        self.tags = tags
        self._ends = [end for end in (tags.tail, *stop) if end]
        self.in_thinking, self.in_answer = starts_thinking, False
        self.has_thought = starts_thinking
        self._held = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def add(self, piece: bytes, *, last: bool = False) -> tuple[str, str]:
        """The thinking and the answer text that `piece` completes."""
        # Never final: half a character at the end of a cut-off reply is dropped.
        self._held += self._decoder.decode(piece)
        thought, answer = len(self.thinking), ""
        while not self.in_answer and self._advance(last=last):
            pass
        if self.in_answer and self.ended_by is None:
            answer, self.ended_by = self._take_until(self._ends, self.answer, last=last)
            self.answer += answer
        return self.thinking[thought:], answer

    def end_at(self, place: int) -> None:
        """Take back the answer's text from there on, and give out no more."""
        self.answer, self.ended_by = self.answer[:place], ""

    def _advance(self, *, last: bool) -> bool:
        """Go past one tag, or into the answer. False if more text is needed."""
        tags = self.tags
        if self.in_thinking:
            text, closing = self._take_until([tags.closing], self.thinking, last=last)
            self.thinking += text
            self.in_thinking = closing is None
            return closing is not None
        self._held = start = self._held.lstrip()
        if start.startswith(tags.opening):
            self.in_thinking = self.has_thought = True
            self._held = start.removeprefix(tags.opening)
        elif tags.lead and start.startswith(tags.lead):
            self._held = start.removeprefix(tags.lead)
        elif not last and (tags.opening.startswith(start) or tags.lead.startswith(start)):
            return False
        else:
            self.in_answer = True
        return True

    def _take_until(self, ends: list[str], so_far: str, *, last: bool) -> tuple[str, str | None]:
        """The held text that is certain to come before any of `ends`, and the one that came."""
        held = self._held
        # The one that is complete first, as it would be if the text came letter by letter.
        found = [(held.find(end) + len(end), -len(end), end) for end in ends if end in held]
        if found:
            after, _, end = min(found)
            text, self._held = held[: after - len(end)].rstrip(), held[after:]
            return (text if so_far else text.lstrip()), end
        starts = (i for i in range(len(held)) if any(e.startswith(held[i:]) for e in ends))
        text = held[: len(held) if last else next(starts, len(held))].rstrip()
        self._held = held[len(text) :]
        return (text if so_far else text.lstrip()), None
