"""A model with its meter: what `ask`, `score`, the server and the Python API answer through."""

from functools import lru_cache
from typing import TYPE_CHECKING

from eagle_tui.child import Job
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import AnswerRequest, Reply, ScoreRequest
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import EngineSettings, ScoreSettings

if TYPE_CHECKING:
    from eagle_tui.engine.meter import Meter

_METERS_KEPT = 8


class Assistant:
    def __init__(self, model: ModelFile, settings: EngineSettings) -> None:
        self.model, self._settings = model, settings
        self.engine = Engine(model.path, settings)
        self.meter = lru_cache(_METERS_KEPT)(self._find_meter)

    def run(self, request: AnswerRequest | ScoreRequest, job: Job) -> Reply:
        system = request.system if isinstance(request, ScoreRequest) else request.settings.system
        self.engine.load(job)
        meter = self.meter(system, request.scoring)
        return meter.judge(request.question, self.engine.run(request, job))

    def close(self) -> None:
        self.engine.close()

    def _find_meter(self, system: str, scoring: ScoreSettings) -> "Meter":
        # It brings in numpy, which `--help` and a refusal can do without.
        from eagle_tui.engine.meter import find_meter
        from eagle_tui.engine.profiles import setup_of

        setup = setup_of(self.model.weights, self._settings, system, scoring.prompt)
        return find_meter(setup, scoring.layers)
