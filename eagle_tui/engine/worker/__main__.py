"""Loads the model that the first call names, and then takes calls between its batches."""

import os
from functools import partial
from queue import Empty

from eagle_tui.engine.probe import ProbeRequest, describe_build
from eagle_tui.system.child import outcome_of, receive_calls
from eagle_tui.system.install import require_llama_cpp


def main() -> None:
    calls = receive_calls()
    first = calls.get()
    if isinstance(first.request, ProbeRequest):
        return first.finish(outcome_of(describe_build))
    if failure := outcome_of(require_llama_cpp):
        return first.finish(failure)
    from eagle_tui.engine.worker.runtime import Runtime  # it needs llama.cpp

    runtime = outcome_of(partial(Runtime, first.request, first.job, lambda: not calls.empty()))
    if not isinstance(runtime, Runtime):
        return first.finish(runtime)
    first.finish(runtime.info)
    while True:
        if runtime.scheduler.busy and calls.empty():
            runtime.scheduler.step()
            continue
        try:
            call = calls.get(timeout=runtime.tuner.patience)
        except Empty:
            runtime.tuner.measure(runtime.context, lambda: not calls.empty())
        else:
            runtime.take(call)


if __name__ == "__main__":
    main()
    os._exit(0)  # Metal's static destructor aborts if a model is still loaded
