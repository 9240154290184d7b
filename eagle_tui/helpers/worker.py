"""The helpers' process. It takes one input at a time, from the call that has the fewest left.

So a question goes ahead of a batch of a library's passages, and no result depends on its batch.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.protocol import HelperRequest
from eagle_tui.system.child import Call, outcome_of, receive_calls
from eagle_tui.system.install import require_llama_cpp
from gguf_bridge.errors import BridgeError

if TYPE_CHECKING:
    from gguf_bridge.encoder import Encoder


@dataclass(eq=False)
class _Work:
    call: Call
    results: list[object] = field(default_factory=list)

    @property
    def left(self) -> int:
        return len(self.call.request.inputs) - len(self.results)

    def step(self) -> None:
        from eagle_tui.helpers.tasks import TASKS  # it needs llama.cpp

        if self.call.job.cancelled():
            raise CancelledError
        request: HelperRequest = self.call.request
        task, max_tokens = TASKS[request.task]
        encoder = _load(request.folder, max_tokens)
        self.results.append(task(encoder, *request.inputs[len(self.results)]))


@cache
def _load(folder: Path, max_tokens: int) -> "Encoder":
    from gguf_bridge.encoder import Encoder

    try:
        return Encoder(folder, max_tokens)
    except BridgeError as error:
        raise EagleError(
            f"{error} Run `eagle models remove helpers`, and then `eagle models pull helpers`."
        ) from error


def main() -> None:
    calls = receive_calls()
    unusable = outcome_of(require_llama_cpp)
    under_way: list[_Work] = []
    while True:
        while not under_way or not calls.empty():
            under_way.append(_Work(calls.get()))
        work = min(under_way, key=lambda each: each.left)
        failure = unusable or outcome_of(work.step)
        if failure or not work.left:
            under_way.remove(work)
            work.call.finish(failure or work.results)


if __name__ == "__main__":
    main()
