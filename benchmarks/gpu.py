"""Everything to know of Eagle on a GPU, without a network: the head check, offloading, the drift
from the processor, the speed against llama-bench, and the cost of reaching the layers.

LLAMA_CPP_LIB_PATH=BUILD/bin uv run python benchmarks/gpu.py --tools BUILD/bin
"""

import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from peers import Peers
from random_model import write_random_model
from ratios import HEADER, report
from tap_cost import report_tap_cost
from timing import timed

from eagle_tui.answering.assistant import Assistant
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.confidence.result import Candidate
from eagle_tui.engine.protocol import Request, score_request
from eagle_tui.messages import from_user
from eagle_tui.models.reference import LocalFile
from eagle_tui.models.store import ModelFile
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from eagle_tui.system.jobs import Job
from gguf_bridge.devices import gpus
from gguf_bridge.host import default_threads

PAIRS = [(f"What is {number} times 7?", f"It is {7 * number}.") for number in range(11, 16)]
# Layers and width; and the tokens that are written, read, and read before writing at depth.
REAL, SMALL = (24, 2048, 128, 512, 1500), (4, 256, 16, 64, 128)


def opened(path: Path, gpu_layers: int | None) -> "closing[Assistant]":
    settings = replace(ChatSettings().engine, gpu_layers=gpu_layers)
    return closing(Assistant(ModelFile(LocalFile(path), path), settings))


def scored(path: Path, gpu_layers: int | None) -> tuple[str, list[Candidate]]:
    """What ran where, with its head check; and the same given answers as it measures them."""
    with opened(path, gpu_layers) as assistant:
        info = assistant.engine.load(Job())
        if info.head_check.failure:
            raise click.ClickException(f"On {info.placement}: {info.head_check.failure}")
        requests = (score_request(*pair, AnswerSettings(), ScoreSettings()) for pair in PAIRS)
        answers = [timed(assistant, request).result.best for request in requests]
    return f"{info.placement} | {info.head_check.gap:.2g}", answers


def figures(answer: Candidate) -> list[list[float]]:
    if not (answer.trace and answer.confidence.eagle):
        raise click.ClickException(f"An answer got no score: {answer.confidence.reason}")
    logits = np.ravel(answer.trace.layer_logits).tolist()
    return [[token.logprob for token in answer.tokens], logits, [answer.confidence.eagle.score]]


def report_drift(path: Path, layers: int) -> None:
    print("| Placement | Head check's gap | Largest drift: log-probability | Digit logit | EAGLE |")
    print("|---" * 5 + "|")
    runs = [scored(path, gpu_layers) for gpu_layers in (0, layers // 2, None)]
    for placement, answers in runs:
        gaps = [
            [np.abs(np.subtract(*pair)).max() for pair in zip(*map(figures, both), strict=True)]
            for both in zip(answers, runs[0][1], strict=True)
        ]
        print(f"| {placement} | {' | '.join(f'{gap:.3f}' for gap in np.max(gaps, axis=0))} |")


def report_speed(path: Path, peers: Peers, rounds: int, written: int, read: int, deep: int) -> None:
    def request(seed: int, letters: int, tokens: int) -> Request:
        """A letter is a token. A hot answer is not taken for a loop."""
        question = "".join(np.random.default_rng(seed).choice(list("abcdefgh"), letters))
        settings = AnswerSettings(max_tokens=tokens, seed=seed, temperature=2)
        return Request((from_user(question),), settings, ScoreSettings())

    print(f"\n{HEADER}")
    with opened(path, None) as assistant:
        timed(assistant, request(rounds, read, written))  # a GPU compiles on first use
        for name, letters in (("Writing", 10), (f"Writing after {deep:,} tokens", deep)):
            pairs = []
            for seed in range(rounds):
                ours = timed(assistant, request(seed, letters, written))
                depth = ours.result.timing.prompt_tokens
                pairs.append((ours.tokens_per_second, peers.bench(depth=depth, written=written)))
            report(name, "tok/s", pairs, "`llama-bench`")
        pairs = []
        for seed in range(rounds):
            ours = timed(assistant, request(rounds + 1 + seed, read, 1))
            theirs = peers.bench(depth=ours.result.timing.cached_tokens, read=ours.tokens_read)
            pairs.append((ours.tokens_read / ours.tokens[0], theirs))
        report(f"Reading {ours.tokens_read} tokens", "tok/s", pairs, "`llama-bench`")


@click.command()
@click.option("--tools", type=Path, help="The folder with llama-bench. Without it, none is timed.")
@click.option("--small", is_flag=True, help="A tiny model, for a software driver.")
@click.option("--rounds", default=5)
def main(tools: Path | None, small: bool, rounds: int) -> None:
    if not gpus():
        raise click.ClickException("This build sees no GPU. Name another in LLAMA_CPP_LIB_PATH.")
    layers, width, *lengths = SMALL if small else REAL
    with tempfile.TemporaryDirectory() as folder:
        path = write_random_model(Path(folder, "random.gguf"), layers, width)
        report_drift(path, layers)
        if tools:
            report_speed(path, Peers(tools, path, default_threads()), rounds, *lengths)
        print()
        report_tap_cost(path, 2 * lengths[0])


if __name__ == "__main__":
    main()
