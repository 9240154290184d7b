"""Conversations made without a model."""

from dataclasses import replace

from eagle_tui.confidence.result import Confidence
from eagle_tui.history.rows import conversation_writes
from eagle_tui.history.store import History
from eagle_tui.history.tree import ChatAnswer, Conversation, Turn
from eagle_tui.messages import RATING_PENDING
from eagle_tui.settings.schema import AnswerSettings
from tests.support.profiles import candidate


def answer(text, probability=None, **fields):
    made = replace(candidate(text, given=True), given=False, tokens=(), rating=RATING_PENDING)
    if probability is not None:
        made = replace(made, confidence=Confidence("calibrated", probability))
    return ChatAnswer(made, "some-model", AnswerSettings(temperature=0.3), **fields)


def add_turn(conversation, question, *answers, parent=None):
    turn = Turn(question, parent, answers=list(answers))
    conversation.versions(turn).append(turn)
    return turn


def chain(*exchanges):
    conversation, parent = Conversation(exchanges[0][0]), None
    for question, text in exchanges:
        parent = add_turn(conversation, question, answer(text), parent=parent).shown
    return conversation


def saved(conversation):
    History().write(conversation_writes(conversation))
    return conversation
