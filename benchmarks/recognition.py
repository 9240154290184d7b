"""How far each file's behaviour lies from the first one's.

uv run python benchmarks/recognition.py MODEL OTHER...
"""

import sys
import time
from contextlib import closing

from eagle_tui.answering.recognition import measure_behaviour
from eagle_tui.confidence.profiles.protocol import Behaviour
from eagle_tui.engine.client import Engine
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import Job


def main(names: list[str]) -> None:
    first: Behaviour | None = None
    for name in names:
        model = ensure_model(parse_reference(name), Job(), offline=True)
        with closing(Engine(model.path, EngineSettings())) as engine:
            engine.load(Job())
            started = time.perf_counter()
            behaviour = measure_behaviour(engine, Job())
        assert behaviour is not None
        first = first or behaviour
        print(
            f"{model.name}: distance {first.distance(behaviour):.3f}, "
            f"{'the same' if first.outline == behaviour.outline else 'other'} norms, "
            f"{behaviour.blank_bytes / 1e6:.1f} MB blank, "
            f"{'the same' if first.is_shown_by(behaviour) else 'another'} model; "
            f"measured in {time.perf_counter() - started:.1f} s"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
