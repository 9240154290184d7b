"""What each way of reaching the layers costs a generated token, which needs none of them.

uv run python benchmarks/tap_cost.py MODEL
"""

import ctypes
import time
from contextlib import closing

import click
from ratios import HEADER, report

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.models.reference import parse_reference
from gguf_bridge.context import Context
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.loading import load
from gguf_bridge.native import ggml, llama
from gguf_bridge.snapshot import snapshot_size

ROUNDS, TOKENS, TOKEN, CHAT_TOKENS = 15, 32, 100, 2000


def milliseconds_a_token(context: Context) -> float:
    sequence = context.fork()
    context.step([(sequence, TOKEN)])
    started = time.perf_counter()
    for _ in range(TOKENS):
        context.step([(sequence, TOKEN)])
        context.logits(0)
    seconds = time.perf_counter() - started
    context.drop(sequence)
    return 1000 * seconds / TOKENS


@click.command()
@click.argument("name", metavar="MODEL")
def main(name: str) -> None:
    file = GGUFFile(fetch_with_progress(parse_reference(name), offline=False).path)
    ours = load(file, 512, None, lambda _model: 1, None, lambda _layers: None).context
    model, callback = ours.model, llama.ggml_backend_sched_eval_callback
    idle = callback(lambda *_: False)
    answers_no = ctypes.cast(ggml.ggml_cpu_has_riscv_v, callback)
    ways = {
        "no hook at all": Context(model, 1, callback=callback()),
        "an idle Python callback": Context(model, 1, callback=idle),
        "an idle native callback": Context(model, 1, callback=answers_no),
    }
    if file.architecture == "llama":  # it aborts on many others
        ways["the layer-input API"] = inputs = Context(model, 1, callback=callback())
        for layer in range(model.layer_count):
            llama.llama_set_embeddings_layer_inp(inputs.pointer, layer, True)
    print(HEADER)
    for way, context in ways.items():
        with closing(context):
            pairs = [
                (milliseconds_a_token(ours), milliseconds_a_token(context)) for _ in range(ROUNDS)
            ]
        report("A token", "ms", pairs, way)
    sequence = ours.fork()
    ours.extend(sequence, [TOKEN] * 100)
    megabytes = snapshot_size(ours, sequence) / 100 * CHAT_TOKENS / 1e6
    print(f"A second context would hold, and copy, {megabytes:.0f} MB at {CHAT_TOKENS:,} tokens.")


if __name__ == "__main__":
    main()
