"""How long the meter takes after an answer, in the time of that answer's own tokens.

uv run python benchmarks/scoring_cost.py MODEL
"""

import time
from contextlib import closing
from statistics import median

import click

from eagle_tui.child import Job
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.client import Engine
from eagle_tui.engine.messages import AnswerRequest
from eagle_tui.engine.meter import find_meter
from eagle_tui.engine.profiles import setup_of
from eagle_tui.engine.score_prompt import built_in_prompts, load_score_prompt
from eagle_tui.engine.settings import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.models.reference import parse_reference

QUESTIONS = (
    "Which river flows through Budapest?",
    "Who painted The Night Watch, and when?",
    "What does a barometer measure?",
    "Which metal is liquid at room temperature?",
    "In which city is the Alhambra?",
)


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    model = fetch_with_progress(parse_reference(name), offline=False)
    settings, answer = EngineSettings(), AnswerSettings(seed=0, max_tokens=24)
    print("| Prompt | Tokens' time, median | Longest |\n|---|---|---|")
    with closing(Engine(model.path, settings)) as engine:
        for prompt in map(load_score_prompt, built_in_prompts()):
            meter = find_meter(setup_of(model.weights, settings, answer.system, prompt), None)
            costs = []
            for question in QUESTIONS:
                reply = engine.run(AnswerRequest(question, answer, ScoreSettings(prompt)), Job())
                started = time.perf_counter()
                meter.judge(question, reply)
                seconds = reply.timing.score_s + time.perf_counter() - started
                costs.append(seconds * reply.tokens_per_second)
            print(f"| `{prompt.name}` | {median(costs):.1f} | {max(costs):.1f} |", flush=True)


if __name__ == "__main__":
    main()
