"""Every layer's digit logits against an independent implementation.

Run with: uv run --group reference pytest tests/gguf_bridge/test_against_transformers.py -s
"""

import numpy as np
import pytest

from tests.support.asking import score

torch = pytest.importorskip("torch", reason="needs the `reference` dependency group")
transformers = pytest.importorskip("transformers")

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAIRS = [
    ("What is the capital of France?", "Paris."),
    ("What is 17 * 23?", "17 * 23 = 381"),
    ("Who wrote Middlemarch, and when?", "Jane Austen wrote it in 1813, while living in Bath."),
    ("Translate 'turtle' into Korean.", "거북이 🐢"),
    ("Reverse a list in Python.", "```python\nitems = [1, 2, 3]\nitems.reverse()\n```"),
]


@pytest.fixture(scope="module")
def reference():
    return transformers.AutoModelForCausalLM.from_pretrained(REPO).float().eval()


@pytest.mark.parametrize(("question", "answer"), PAIRS)
def test_every_layer_matches(open_runtime, smollm, reference, question, answer):
    trace = score(open_runtime(smollm("f16")), question, answer).trace

    tokenizer = transformers.AutoTokenizer.from_pretrained(REPO)
    assert tokenizer(tokenizer.decode(trace.tokens)).input_ids == trace.tokens
    assert tokenizer.convert_tokens_to_ids(list("0123456789")) == trace.digit_tokens

    with torch.no_grad():
        hidden = reference(torch.tensor([trace.tokens]), output_hidden_states=True).hidden_states
        # The first hidden state is the embedding, and the last is already normed.
        normed = [reference.model.norm(state[0, -1]) for state in hidden[1:-1]] + [
            hidden[-1][0, -1]
        ]
        expected = reference.lm_head(torch.stack(normed))[:, trace.digit_tokens].numpy()

    gaps = np.abs(np.array(trace.layer_logits) - expected).max(axis=1)
    print(f"largest gap {gaps.max():.4f}, at layer {gaps.argmax()} of {len(gaps)}")
    assert gaps.max() < 0.02
