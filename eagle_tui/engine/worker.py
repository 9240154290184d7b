"""The child process that owns the model."""

from typing import TYPE_CHECKING

from eagle_tui.child import Job, serve, until_cancelled
from eagle_tui.engine.messages import (
    AnswerRequest,
    AttentionRequest,
    BatchRequest,
    FitRequest,
    LoadRequest,
    ScoreBatchRequest,
    ScoreRequest,
    ShelveRequest,
    TruthRequest,
)
from eagle_tui.engine.probe import ProbeRequest, describe_build
from eagle_tui.install import require_llama_cpp

if TYPE_CHECKING:
    from eagle_tui.engine.session import Session


class _Worker:
    _session: "Session"

    def handle(self, request: object, job: Job) -> object:
        match request:
            case ProbeRequest():
                return describe_build()
            case LoadRequest():
                require_llama_cpp()
                from eagle_tui.engine.session import Session

                self._session = Session(request, job)
                return self._session.info
            case AnswerRequest():
                return self._session.answer(request, job)
            case BatchRequest():
                self._session.answer_each(request.requests, job)
                return None
            case ScoreBatchRequest():
                self._session.given.score_each(request.requests, job)
                return None
            case ShelveRequest():
                self._session.shelf.put_away()
                return None
            case FitRequest():
                return [self._session.refusal(r) for r in until_cancelled(request.requests, job)]
            case ScoreRequest():
                return self._session.given.score(request, job)
            case TruthRequest():
                return self._session.given.probability_true(request, job)
            case AttentionRequest():
                return self._session.attention(request, job)
        raise TypeError(f"the engine has no request {type(request).__name__}")


if __name__ == "__main__":
    serve(_Worker().handle)
