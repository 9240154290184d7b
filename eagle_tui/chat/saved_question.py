"""A question from outside the chat that is kept in the history, perhaps as a chat's next turn."""

import time
from dataclasses import replace

from eagle_tui.assistant import Reply
from eagle_tui.chat.round import take_candidate
from eagle_tui.confidence.exchange import RECALLED_ANSWERS, typed_text
from eagle_tui.engine.protocol import Request
from eagle_tui.history import rows
from eagle_tui.history.store import History
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn, as_title, stamp
from eagle_tui.look_up import Outcome
from eagle_tui.messages import Attachment, Source, with_sources


class SavedQuestion:
    """`request` has the chat before it, and `earlier` goes with that chat's answers."""

    def __init__(self, request: Request, *, continues: bool, keeps_system: bool) -> None:
        self._history = history = History()
        self._conversation = chat = history.open(history.last_id()) if continues else Conversation()
        last = next((turn.shown for turn in reversed(chat.path()) if turn.shown), None)
        files = tuple(part for part in request.question.parts if isinstance(part, Attachment))
        self._turn = turn = Turn(typed_text(request.question), last, files)
        chat.versions(turn).append(turn)
        before = chat.answers_before(turn)[-RECALLED_ANSWERS:]
        self.earlier = [each.candidate.as_earlier for each in before]
        system = last.settings.system if last and keeps_system else request.settings.system
        settings = replace(request.settings, system=system)
        self.request = replace(
            request, messages=chat.messages_up_to(turn), settings=settings, may_drop=True
        )

    def save(self, outcome: Outcome, model: str, dropped: int) -> None:
        chat, turn = self._conversation, self._turn

        def add(reply: Reply, sources: tuple[Source, ...]) -> list[ChatAnswer]:
            answers = []
            for candidate in reply.candidates:
                answer = ChatAnswer(
                    candidate, model, self.request.settings, dropped, sources=sources
                )
                messages = with_sources(self.request.messages, sources)
                take_candidate(
                    answer, candidate, messages, reply.meter, is_alone=len(reply.candidates) == 1
                )
                answers.append(answer)
            turn.answers += answers
            return answers

        add(outcome.reply, outcome.sources)[outcome.reply.chosen].chosen = stamp()
        if outcome.other:
            add(outcome.other, outcome.other_sources)
        chat.title, chat.updated = chat.title or as_title(turn.question), time.time()
        self._history.write(rows.turn_writes(chat, turn, turn.answers))
