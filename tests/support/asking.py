"""Short ways to make requests, and to run them on an engine in this process."""

from eagle_tui.answering.query import Attempt, Result
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Batch, Request, score_request
from eagle_tui.errors import EagleError
from eagle_tui.messages import Message, from_pairs, from_user
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from eagle_tui.system.child import Call
from eagle_tui.system.jobs import Job
from gguf_bridge.context import BatchToken

LONG_STORY = "Write a long story about a dragon, in many paragraphs."


def request(question, *, history=(), dropped=0, count=1, scoring=None, **settings):
    settings = AnswerSettings(**{"seed": 1, "max_tokens": 24} | settings)
    messages, scoring = (*from_pairs(history), from_user(question)), scoring or ScoreSettings()
    return Request(messages, settings, scoring, count, dropped=dropped, may_drop=True)


def given(question="What is the capital of France?", answer="Paris.", **scoring):
    return score_request(question, answer, AnswerSettings(), ScoreSettings(**scoring))


def messages(system, *turns):
    roles = ("user", "assistant")
    said = (Message(roles[index % 2], (text,)) for index, text in enumerate(turns))
    return [Message("system", (system,)), *said]


def begin(runtime, asked, job=None):
    """Returns a list that gets the call's outcome."""
    outcomes = []
    runtime.take(Call(asked, job or Job(), outcomes.append))
    return outcomes


def step_until(runtime, condition):
    while not condition():
        assert runtime.scheduler.busy
        runtime.scheduler.step()


def call(runtime, asked, job=None):
    outcomes = begin(runtime, asked, job)
    step_until(runtime, lambda: outcomes)
    if isinstance(outcomes[0], EagleError):
        raise outcomes[0]
    return outcomes[0]


def judged(rated, layers=None):
    meter = Meter(None, layers)
    candidates, chosen = meter.judge([from_user("Q")], rated.observations)
    return Result(tuple(Attempt(each, timing=rated.timing) for each in candidates), chosen, meter)


def ask(runtime, question, job=None, **options):
    return judged(call(runtime, request(question, **options), job))


def score(runtime, *pair, **scoring):
    return judged(call(runtime, given(*pair, **scoring)), scoring.get("layers")).best


def answer_each(runtime, requests):
    """The replies of a batch, in the requests' order."""
    items = []
    call(runtime, Batch(tuple(requests)), Job(items.append))
    return [judged(item.outcome) for item in sorted(items, key=lambda item: item.index)]


def read(context, sequence, tokens, **last):
    """`last` says what the last token asks for."""
    entries = [BatchToken(sequence, token) for token in tokens[:-1]]
    return context.decode([*entries, BatchToken(sequence, tokens[-1], **last)])


def cancelling_at(kind, nth=1):
    """A job that is cancelled once it has had its nth event of a kind, and its events."""
    events = []
    return Job(events.append, lambda: sum(isinstance(e, kind) for e in events) >= nth), events
