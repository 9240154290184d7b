"""How far the GPU moves answers, probabilities and EAGLE scores from the processor's.

uv run python benchmarks/gpu_drift.py MODEL FILE COUNT     (on a build for the GPU)
"""

from pathlib import Path

import click
import numpy as np

from eagle_tui.api import Answer, Model
from eagle_tui.questions.question_files import read_questions
from gguf_bridge.devices import gpus


def answers_of(name: str, prompts: list[str], gpu_layers: int | None) -> list[Answer]:
    with Model(name, gpu_layers=gpu_layers) as model:
        return [model.ask(prompt, temperature=0, max_tokens=60) for prompt in prompts]


def report(title: str, pairs: list[tuple[float | None, float | None]]) -> None:
    if gaps := [abs(cpu - gpu) for cpu, gpu in pairs if cpu is not None and gpu is not None]:
        print(f"{title}, on {len(gaps)}: {np.mean(gaps):.3f} on average, at most {max(gaps):.3f}")


@click.command()
@click.argument("name", metavar="MODEL")
@click.argument("file", type=Path)
@click.argument("count", type=int)
def main(name: str, file: Path, count: int) -> None:
    if not gpus():
        raise click.ClickException("This build sees no GPU. Name another in LLAMA_CPP_LIB_PATH.")
    prompts = [question.prompt for question in read_questions([file])[:count]]
    both = zip(answers_of(name, prompts, 0), answers_of(name, prompts, None), strict=True)
    same = [(cpu.confidence, gpu.confidence) for cpu, gpu in both if cpu.text == gpu.text]
    print(f"{len(same)} of {len(prompts)} greedy answers are the same")
    report("Probability", [(cpu.probability, gpu.probability) for cpu, gpu in same])
    scores = [(cpu.eagle.score, gpu.eagle.score) for cpu, gpu in same if cpu.eagle and gpu.eagle]
    report("EAGLE score", [*scores])


if __name__ == "__main__":
    main()
