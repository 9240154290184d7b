"""The app's handle on the helpers, which run in a child process."""

import os
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eagle_tui.helpers.protocol import EMBEDDING_WIDTH, HelperRequest, SpanLogits, Task
from eagle_tui.models.helper_files import EMBEDDER, READER, RERANKER, Helper, missing_helpers
from eagle_tui.system.child import Child
from eagle_tui.system.jobs import Job

_MOST_CHARACTERS = 20_000  # far more than 512 tokens; a longer text would be tokenized in vain


class Helpers:
    """Any thread may call. The process starts when it is needed, and again after it has died.

    Text beyond a model's limit is left out. A cancel raises CancelledError.
    """

    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._child: Child | None = None

    def embed(self, texts: Sequence[str], job: Job) -> NDArray[np.float32]:
        """A row of unit length for each text."""
        rows = self._call("embed", EMBEDDER, [(text,) for text in texts], job)
        return np.array(rows, np.float32).reshape(-1, EMBEDDING_WIDTH)

    def rerank(self, question: str, passages: Sequence[str], job: Job) -> list[float]:
        """For each passage, the logit that it answers the question."""
        return self._call("rerank", RERANKER, [(question, each) for each in passages], job)

    def read(self, question: str, passage: str, job: Job) -> SpanLogits:
        logits: SpanLogits = self._call("read", READER, [(question, passage)], job)[0]
        return logits

    def close(self) -> None:
        """Free their memory. A later call starts them again."""
        with self._starting:
            child, self._child = self._child, None
        if child:
            child.close()

    def _call(
        self, task: Task, helper: Helper, inputs: Sequence[tuple[str, ...]], job: Job
    ) -> list[Any]:
        if not inputs:
            return []
        with self._starting:
            if self._child is None or self._child.death:
                self._child = Child("eagle_tui.helpers.worker", "The helpers' process")
            child = self._child
        readable = [tuple(map(_readable, texts)) for texts in inputs]
        return list(child.call(HelperRequest(task, helper.folder.resolve(), readable), job))


def _readable(text: str) -> str:
    """A lone surrogate becomes one question mark, so the offsets still hold."""
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()


_by_process: dict[int, Helpers] = {}  # after a fork, the child is still the other process's


def helpers() -> Helpers | None:
    """Those that this process shares, or None unless all three are on disk."""
    return None if missing_helpers() else _by_process.setdefault(os.getpid(), Helpers())
