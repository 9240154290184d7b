"""The pipeline's steps, fed with observations in place of a model."""

from eagle_tui.answering.pipeline import Pipeline
from eagle_tui.answering.steps import Ask, Fetch, Search, Verify
from eagle_tui.engine.protocol import Planned, Rated, Timing
from eagle_tui.system.jobs import Job

TIMING = Timing(0, 1, 0, 0, 0, 0)


def play(query, meter, *rounds, finding=None, job=None, dropped=0, outdated=()):
    """Each of `rounds` has the observations for one request. Also returns the requests."""
    steps, requests, left = Pipeline(query, meter, job or Job()).steps(), [], list(rounds)
    reply = None
    while True:
        try:
            need = steps.send(reply)
        except StopIteration as end:
            assert not left
            return end.value, requests
        reply = {Search: finding, Verify: set(outdated)}.get(type(need))
        if isinstance(need, Fetch):
            reply = need.work(job or Job())
        if isinstance(need, Ask):
            requests.append(need.request)
            need.listen(Planned(dropped, 1))
            reply = Rated(tuple(left.pop(0)), TIMING, dropped)
            assert len(reply.observations) == need.request.count
