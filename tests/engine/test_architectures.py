"""Every family that docs/models.md lists, on tiny random weights in real llama.cpp."""

import gguf
import numpy as np
import pytest

from eagle_tui.child import Job
from eagle_tui.confidence.signals import token_certainty
from gguf_bridge.head import OutputHead
from tests.support.asking import ask, request, score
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
    logprobs = []
    for position, token in enumerate(tokens[:-1]):
        context.step([(sequence, token)])
        if start <= position + 1 < start + len(candidate.answer):
            logprobs.append(token_certainty(context.logits(0), tokens[position + 1])[0])
    (last,) = context.tap([(sequence, tokens[-1:])])
    head = OutputHead.read(context.model.file, candidate.trace.digit_tokens)
    assert candidate.signals.token_logprobs == pytest.approx(logprobs, abs=0.05)
    assert np.abs(head.logits(last.states) - candidate.trace.layer_logits).max() < 0.05


@pytest.mark.parametrize("parts", [1, 3], ids=["whole", "split"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_answer_reroll_and_follow_up_agree_with_a_fresh_context(
    open_session, tmp_path, architecture, parts
):
    path = write_tiny_model(tmp_path / "m.gguf", architecture, parts=parts)
    session, fresh = open_session(path, threads=1), open_session(path, threads=1)._context
    assert (session.info.architecture, session.info.head_check.failure) == (architecture, None)
    assert session.info.head_check.gap < 1e-4

    first = ask(session, "Hello", **OPTIONS)
    reroll = ask(session, "Hello", count=4, seed=2, **OPTIONS)
    history = [("Hello", reroll.candidates[2].answer)]
    follow_up = ask(session, "And then?", history=history, **OPTIONS)
    assert follow_up.timing.cached_tokens >= first.window_used - 1
    batch = []
    questions = ["One?", "Two?", "And a longer one?"]
    session.answer_each([request(each, **OPTIONS) for each in questions], Job(batch.append))
    together = [answered.candidates[0] for answered in batch]
    for candidate in (first.best, *reroll.candidates, follow_up.best, *together):
        assert_agrees_with_a_fresh_context(fresh, candidate)

    given, alone = score(session).trace, score(open_session(path)).trace
    assert np.abs(np.subtract(given.layer_logits, alone.layer_logits)).max() < 0.05


@pytest.mark.parametrize("name", QUANTIZATIONS.split())
def test_each_quantization_of_the_output_matrix_passes_the_head_check(open_session, tmp_path, name):
    kind = gguf.GGMLQuantizationType[name]
    session = open_session(write_tiny_model(tmp_path / "m.gguf", head_type=kind, width=256))
    assert session.model.file.tensors["output.weight"].type == kind
    assert session.info.head_check.failure is None
    assert ask(session, "Hello").best.confidence.eagle
