"""Two ways to reach the layers: a callback that stays idle while the model writes, or a second
context for scoring, which leaves writing without one but must be given a copy of the cache.

uv run python benchmarks/tap_cost.py MODEL
"""

import ctypes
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
from gguf_bridge.snapshot import snapshot_size

TOKEN, CHAT_TOKENS = 100, 2000


def milliseconds_a_token(context: Context, sequence: Sequence) -> float:
    started = time.perf_counter()
    context.decode([BatchToken(sequence, TOKEN, wanted=True)])
    context.logits(0)
    return 1000 * (time.perf_counter() - started)


def milliseconds_to_copy(source: Context, sequence: Sequence, target: Context) -> float:
    started, size = time.perf_counter(), snapshot_size(source, sequence)
    buffer = (ctypes.c_uint8 * size)()
    llama.llama_state_seq_get_data(source.pointer, buffer, size, sequence.id)
    assert llama.llama_state_seq_set_data(target.pointer, buffer, size, 0) == size
    return 1000 * (time.perf_counter() - started)


def report_idle_callback(path: Path, tokens: int = 200) -> None:
    ours = load(GGUFFile(path), 512, None, lambda _model: 1, None, lambda _layers: None).context
    bare = Context(ours.model, 1, ours.tuning, callback=llama.ggml_backend_sched_eval_callback())
    both = [(context, context.fork()) for context in (ours, bare)]
    # Token by token in turn, since the machine's speed drifts by more than the difference.
    pairs = [[milliseconds_a_token(*each) for each in both] for _ in range(tokens)]
    cost, token = median(idle - none for idle, none in pairs), median(none for _, none in pairs)
    print(f"The idle callback adds {cost:.2f} ms to a token of {token:.1f} ms: {cost / token:.1%}.")

    copy = median(milliseconds_to_copy(bare, both[1][1], ours) for _ in range(5))
    scale, megabytes = CHAT_TOKENS / tokens, snapshot_size(*both[1]) / 1e6
    print(
        f"Scaled from {tokens} tokens to a chat of {CHAT_TOKENS:,}, a second context would hold "
        f"{scale * megabytes:.0f} MB more, and each copy would take {scale * copy:.0f} ms."
    )


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    report_idle_callback(fetch_with_progress(parse_reference(name), offline=False).path)


if __name__ == "__main__":
    main()
