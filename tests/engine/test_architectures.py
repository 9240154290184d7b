"""Every family that docs/models.md names, on tiny random weights in real llama.cpp."""

import gguf
import numpy as np
import pytest

from eagle_tui.engine.worker.measuring import mean_state
from gguf_bridge.head import OutputHead
from tests.support.asking import answer_each, ask, read, request, score
from tests.support.tiny_models import write_tiny_model

ARCHITECTURES = [
    *("llama", "mistral3", "phi3", "smollm3"),
    *("qwen2", "qwen3", "qwen3moe", "qwen35"),
    *("gemma2", "gemma3", "gemma4"),
    *("granite", "granitehybrid", "lfm2", "gpt-oss"),
]
QUANTIZATIONS = "F16 BF16 Q8_0 Q6_K Q5_K Q4_K Q3_K Q2_K Q5_1 Q5_0 Q4_1 Q4_0 IQ4_XS IQ4_NL MXFP4"
OPTIONS = {"system": "Be brief.", "max_tokens": 20, "temperature": 1}


def assert_agrees_with_a_fresh_context(context, candidate):
    """It reads the same tokens one by one, in one sequence, with no fork and no batch."""
    for sequence in list(context.sequences):
        context.drop(sequence)
    sequence, tokens = context.fork(), candidate.trace.tokens
    text = b"".join(map(context.model.vocabulary.piece, tokens))
    letters = [context.model.vocabulary.piece(token)[:1] for token in tokens]
    assert candidate.answer.encode() in text
    start = b"".join(letters).rindex(candidate.answer.encode())
    logprobs, states = [], []
    # The last token of an answer that was cut off is never read.
    read_back = range(start, start + len(candidate.answer) - (candidate.finish != "stop"))
    for position, token in enumerate(tokens[:-1]):
        (output,) = read(context, sequence, [token], wanted=True, tapped=position in read_back)
        if position in read_back:
            states.append(output.states[int(0.6 * len(output.states))])
        if start <= position + 1 < start + len(candidate.answer):
            logits = context.logits(0).astype(float)
            logprobs.append(logits[tokens[position + 1]] - np.logaddexp.reduce(logits))
    (last,) = read(context, sequence, tokens[-1:], wanted=True, tapped=True)
    head = OutputHead.read(context.model.file, candidate.trace.digit_tokens)
    assert [token.logprob for token in candidate.tokens] == pytest.approx(logprobs, abs=0.05)
    if states:
        assert np.abs(mean_state(states) - candidate.writing_state).max() < 0.05
    assert np.abs(head.logits(last.states) - candidate.trace.layer_logits).max() < 0.05


@pytest.mark.parametrize("parts", [1, 3], ids=["whole", "split"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_answer_reroll_and_follow_up_agree_with_a_fresh_context(
    open_runtime, tmp_path, architecture, parts
):
    path = write_tiny_model(tmp_path / "m.gguf", architecture, parts=parts)
    runtime, fresh = open_runtime(path, threads=1), open_runtime(path, threads=1).context
    assert (runtime.info.architecture, runtime.info.head_check.failure) == (architecture, None)
    assert runtime.info.head_check.gap < 1e-4

    first = ask(runtime, "Hello", **OPTIONS)
    reroll = ask(runtime, "Hello", count=4, seed=2, **OPTIONS)
    history = [("Hello", reroll.candidates[2].answer)]
    follow_up = ask(runtime, "And then?", history=history, **OPTIONS)
    assert follow_up.timing.cached_tokens >= first.window_used - 1
    questions = ["One?", "Two?", "And a longer one?"]
    together = [r.best for r in answer_each(runtime, [request(q, **OPTIONS) for q in questions])]
    for candidate in (first.best, *reroll.candidates, follow_up.best, *together):
        assert_agrees_with_a_fresh_context(fresh, candidate)

    given, alone = score(runtime).trace, score(open_runtime(path)).trace
    assert np.abs(np.subtract(given.layer_logits, alone.layer_logits)).max() < 0.05


@pytest.mark.parametrize("name", QUANTIZATIONS.split())
def test_each_quantization_of_the_output_matrix_passes_the_head_check(open_runtime, tmp_path, name):
    kind = gguf.GGMLQuantizationType[name]
    runtime = open_runtime(write_tiny_model(tmp_path / "m.gguf", head_type=kind, width=256))
    assert runtime.model.file.tensors["output.weight"].type == kind
    assert runtime.info.head_check.failure is None
    assert ask(runtime, "Hello").best.confidence.eagle
