"""What each helper makes of one input, from its encoder's states."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from eagle_tui.helpers.protocol import SpanLogits, Task
from gguf_bridge.encoder import Encoder


def embed(encoder: Encoder, text: str) -> NDArray[np.float32]:
    mean = encoder.states(encoder.tokenize(text)).mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


def rerank(encoder: Encoder, question: str, passage: str) -> float:
    first = encoder.states(encoder.tokenize(question, passage))[0]
    return float(encoder.linear("classifier", np.tanh(encoder.linear("pooler.dense", first)))[0])


def read(encoder: Encoder, question: str, passage: str) -> SpanLogits:
    tokens = encoder.tokenize(question, passage)
    logits = encoder.linear("qa_outputs", encoder.states(tokens))
    in_passage = np.array([text == 1 for text in tokens.sequence_ids])
    start, end = logits[in_passage].T
    offsets = np.array(tokens.offsets, np.int64)[in_passage]
    return SpanLogits(offsets, start, end, float(logits[0].sum()))


# With the most tokens that each model's publisher lets it read.
TASKS: dict[Task, tuple[Callable[..., object], int]] = {
    "embed": (embed, 256),
    "rerank": (rerank, 512),
    "read": (read, 512),
}
