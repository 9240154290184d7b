"""What it adds to a written token that the layers can be reached: by Eagle's tap, and by an idle
`cb_eval`, which is llama.cpp's usual way.

uv run python benchmarks/tap_cost.py MODEL
"""

import time
from pathlib import Path
from statistics import median

import click

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.models.reference import parse_reference
from gguf_bridge.context import BatchToken, Context, Sequence
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from gguf_bridge.native import llama

TOKEN = 100


def milliseconds_a_token(context: Context, sequence: Sequence, layer: int | None) -> float:
    started = time.perf_counter()
    context.decode([BatchToken(sequence, TOKEN, True, layer is not None, layer)])
    context.logits(0)
    return 1000 * (time.perf_counter() - started)


def report_tap_cost(path: Path, tokens: int = 200) -> None:
    loaded = load(GGUFFile(path), 512, None, lambda _model: 1, None, lambda _layers: None).context
    idle = llama.ggml_backend_sched_eval_callback(lambda _tensor, _asking, _data: False)
    bare, asked, kept, read = (
        Context(loaded.model, 1, loaded.tuning, callback) for callback in (None, idle, None, None)
    )
    for context in (bare, asked):
        llama.llama_set_sampler(context.pointer, context.spare_id, None)  # takes the tap out
    ways = {
        "nothing": (bare, bare.fork(), None),
        "the tap": (kept, kept.fork(), None),
        "the tap, with one layer read": (read, read.fork(), loaded.model.layer_count // 2),
        "an idle `cb_eval`, which Eagle does not use": (asked, asked.fork(), None),
    }
    # Token by token in turn, since the machine's speed drifts by more than the differences.
    rounds = [[milliseconds_a_token(*way) for way in ways.values()] for _ in range(tokens)]
    token = median(times[0] for times in rounds)
    print(f"A token takes {token:.2f} ms, and these add to it:")
    for index, name in list(enumerate(ways))[1:]:
        cost = median(times[index] - times[0] for times in rounds)
        print(f"{cost:6.2f} ms, {cost / token:5.1%}: {name}")


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    report_tap_cost(fetch_with_progress(parse_reference(name), offline=False).path)


if __name__ == "__main__":
    main()
