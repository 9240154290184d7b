"""Short ways to make requests."""

from eagle_tui.child import Job
from eagle_tui.engine.messages import AnswerRequest, Exchange, ScoreRequest
from eagle_tui.settings.schema import DEFAULT_SYSTEM, AnswerSettings, ScoreSettings

LONG_STORY = "Write a long story about a dragon, in many paragraphs."


def request(question, *, history=(), dropped=0, count=1, scoring=None, **settings):
    settings = AnswerSettings(**{"seed": 1, "max_tokens": 24} | settings)
    exchanges = tuple(Exchange(*exchange) for exchange in history)
    return AnswerRequest(question, settings, scoring or ScoreSettings(), exchanges, dropped, count)


def ask(session, question, job=None, **options):
    return session.answer(request(question, **options), job or Job())


def score(session, question="What is the capital of France?", answer="Paris.", **scoring):
    scored = ScoreRequest(question, answer, DEFAULT_SYSTEM, ScoreSettings(**scoring))
    return session.given.score(scored, Job()).best


def cancelling_at(kind, nth=1):
    """A job that is cancelled once it has had its nth event of a kind, and its events."""
    events = []
    return Job(events.append, lambda: sum(isinstance(e, kind) for e in events) >= nth), events
