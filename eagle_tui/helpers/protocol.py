"""What passes between the app and the helpers' process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

EMBEDDING_WIDTH = 384

Task = Literal["embed", "rerank", "read"]


@dataclass(frozen=True)
class HelperRequest:
    """Each input is one text, or a question and a passage. The reply has a result for each."""

    task: Task
    folder: Path
    inputs: list[tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class SpanLogits:
    """For each token of the passage that was read: its characters, and its logits as the answer's
    first and last token. `no_answer` is to be compared with the sum of a span's two logits.
    """

    offsets: NDArray[np.int64]
    start: NDArray[np.float32]
    end: NDArray[np.float32]
    no_answer: float
