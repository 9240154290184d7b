"""What the chat's first frame does without. These modules are imported where they are used."""

import importlib

# Until then, the processor is left to the first frame and the first keys.
DELAY_SECONDS = 0.3

_MODULES = (
    "eagle_tui.ui.markdown",
    "eagle_tui.engine.meter",
    "eagle_tui.confidence.explanation",
    "eagle_tui.calibration.plan",
    "eagle_tui.history.export",
    "eagle_tui.ui.screens.dialogs",
)


def import_the_rest() -> None:
    """On a thread, while the model loads, so that no key has to wait for one."""
    for name in _MODULES:
        importlib.import_module(name)
