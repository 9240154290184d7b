"""What `--methods` accepts."""

import re

from eagle_tui.errors import UsageError

METHODS = (
    "p_true",
    "self_consistency",
    "semantic_entropy",
    "csl",
    "ablation",
    "layers",
    "prompts",
    "ranges",
    "best_of_5",
)
_ALWAYS_COMPUTED = ("meter", "eagle", "self_eval", "likelihood", "constant")


def parse_methods(text: str) -> frozenset[str]:
    """From a list such as "P(True), self-consistency"."""
    known = {_letters(name): {name} for name in METHODS}
    known |= {_letters(name): set() for name in ("", *_ALWAYS_COMPUTED)} | {"all": set(METHODS)}
    methods: set[str] = set()
    for name in re.split("[,;]", text):
        if _letters(name) not in known:
            raise UsageError(
                f"--methods has no '{name.strip()}'. Give all, or some of these with commas "
                f"between: {', '.join(METHODS)}."
            )
        methods |= known[_letters(name)]
    return frozenset(methods)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
