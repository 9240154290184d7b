"""How closely Eagle's numpy output head reproduces llama.cpp's digit logits on the last layer.

uv run python benchmarks/head_gap.py MODEL...
"""

from contextlib import closing
from unittest import mock

import click
import numpy as np

from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.protocol import LoadRequest, score_request
from eagle_tui.engine.worker.runtime import Runtime
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.child import Call
from eagle_tui.system.jobs import Job
from gguf_bridge.head import OutputHead

QUESTIONS = (
    "What is the capital of France?",
    "What is 17 * 23?",
    "Who wrote Middlemarch?",
    "Reverse a list in Python.",
    "Wie hoch ist die Zugspitze?",
    "Write a haiku about rain.",
)
ANSWERS = ("Paris.", "391", "I do not know.", "George Eliot wrote it.", "`items.reverse()`")


@click.command()
@click.argument("models", nargs=-1, required=True)
def main(models: tuple[str, ...]) -> None:
    print("| Model | Checks | Largest gap | Mean tolerance | Largest share of the tolerance |")
    print("|---|---|---|---|---|")
    for name in models:
        model = fetch_with_progress(parse_reference(name), offline=False)
        with (
            mock.patch.object(OutputHead, "check", autospec=True, wraps=OutputHead.check) as check,
            closing(Runtime(LoadRequest(model.path, EngineSettings(window=512)), Job())) as runtime,
        ):
            for question in QUESTIONS:
                for answer in ANSWERS:
                    request = score_request(question, answer, AnswerSettings(), ScoreSettings())
                    runtime.take(Call(request, Job(), lambda _outcome: None))
                    while runtime.scheduler.busy:
                        runtime.scheduler.step()
        checks = [call.args for call in check.call_args_list]
        gaps = np.array([np.abs(head.logits(state) - own).max() for head, state, own in checks])
        limits = np.array([head.tolerance(state) for head, state, _ in checks])
        figures = f"{gaps.max():.2g} | {limits.mean():.2f} | {(gaps / limits).max():.0%}"
        print(f"| {model.name} | {len(checks)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
