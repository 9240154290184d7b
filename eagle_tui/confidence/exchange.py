"""A conversation as the meter reads it: what is asked, of which document, after which answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eagle_tui.claims.topics import kinds_of, topics_of
from eagle_tui.claims.words import words_in
from eagle_tui.messages import Attachment, Message
from eagle_tui.text import SENTENCE_END

RECALLED_ANSWERS = 20
_FEWEST_PASTED_WORDS = 20


@dataclass(frozen=True)
class Exchange:
    """The last of `messages` is the question."""

    messages: Sequence[Message]

    @cached_property
    def asked(self) -> str:
        return self.messages[-1].typed

    @cached_property
    def topics(self) -> dict[str, float]:
        return topics_of(self.asked)

    @cached_property
    def kinds_by_words(self) -> dict[str, float]:
        return kinds_of(self.asked)

    @cached_property
    def answers(self) -> list[str]:
        """The earlier ones that the meter looks back on, oldest first."""
        return [message.content for message in self.messages[1::2][-RECALLED_ANSWERS:]]

    @property
    def before(self) -> "Exchange":
        """As it stood when the previous question was asked."""
        return Exchange(self.messages[:-2])

    @cached_property
    def words_of_user(self) -> set[str]:
        return words_in("\n".join(each.typed for each in self._recent_questions))

    @cached_property
    def words_of_attachments(self) -> set[str]:
        parts = (part for each in self._recent_questions for part in each.parts)
        return words_in("\n".join(part.text for part in parts if isinstance(part, Attachment)))

    @property
    def _recent_questions(self) -> Sequence[Message]:
        return self.messages[::2][-RECALLED_ANSWERS - 1 :]

    @cached_property
    def has_attachment(self) -> bool:
        return any(isinstance(part, Attachment) for each in self.messages for part in each.parts)

    @cached_property
    def may_hold_document(self) -> bool:
        lengths = (len(each.typed.split()) for each in self.messages[::2])
        return self.has_attachment or max(lengths) >= _FEWEST_PASTED_WORDS

    @cached_property
    def question_and_document(self) -> tuple[str, str]:
        """For a question about a document, which may have been pasted in beside it."""
        question, pasted = self.asked, ""
        if len(question.split()) >= _FEWEST_PASTED_WORDS and not self.has_attachment:
            question, pasted = _split_pasted(question)
        parts = [part for each in self.messages[:-1:2] for part in each.parts]
        parts += [part for part in self.messages[-1].parts if isinstance(part, Attachment)]
        texts = [part if isinstance(part, str) else part.text for part in parts]
        return question, "\n".join([*texts, pasted])


def _split_pasted(text: str) -> tuple[str, str]:
    """The question stands at one end: at the last, unless only the first has a question mark."""
    sentences = [each.strip() for each in SENTENCE_END.split(text) if each.strip()]
    leads = "?" in sentences[0] and "?" not in sentences[-1]
    return sentences.pop(0 if leads else -1), "\n".join(sentences)
