"""How long the engine takes to stop, at random moments of each phase, through its client.

uv run python benchmarks/stop_delay.py MODEL
"""

import random
import statistics
import threading
import time
from contextlib import closing

import click

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Delta, Reading, Request, Written
from eagle_tui.messages import from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job

TRIALS = 12
STORY = "Write a long story about a dragon."
# The event that opens the phase, the question, its longest answer, the candidates, and the
# seconds over which the stop is spread.
PHASES = {
    "Reading 2,000 tokens": (Reading, "The river is wide. " * 400, 8, 1, 3.0),
    "Answering": (Delta, STORY, 500, 1, 1.0),
    "Answering, best of 5": (Delta, STORY, 500, 5, 1.0),
    "Scoring": (Written, STORY, 4, 1, 0.5),
}


def stop_delay(engine: Engine, request: Request, phase: type, wait: float) -> float | None:
    """Seconds from the cancel to the reply, or None if the work had already ended."""
    cancel = threading.Event()
    cancelled_at = []

    def stop() -> None:
        cancelled_at.append(time.perf_counter())
        cancel.set()

    timer = threading.Timer(wait, stop)

    def on_event(event: object) -> None:
        if isinstance(event, phase) and timer.ident is None:
            timer.start()

    engine.run(request, Job(on_event, cancel.is_set))
    replied_at = time.perf_counter()
    timer.cancel()
    return replied_at - cancelled_at[0] if cancelled_at else None


@click.command()
@click.argument("model")
def main(model: str) -> None:
    path = fetch_with_progress(parse_reference(model), offline=False).path
    chance = random.Random(0)
    print("| Phase | Stops | Median | Longest |\n|---|---|---|---|")
    with closing(Engine(path, EngineSettings(max_candidates=5))) as engine:
        for name, (phase, question, max_tokens, count, spread) in PHASES.items():
            settings = AnswerSettings(max_tokens=max_tokens, seed=0)
            request = Request((from_user(question),), settings, ScoreSettings(), count=count)
            waits = [chance.uniform(0, spread) for _ in range(TRIALS)]
            trials = [stop_delay(engine, request, phase, wait) for wait in waits]
            delays = [delay for delay in trials if delay is not None]
            figures = (
                f"{statistics.median(delays):.2f} s | {max(delays):.2f} s" if delays else " | "
            )
            print(f"| {name} | {len(delays)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
