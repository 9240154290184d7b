"""The inspector's pictures, in characters. None depends on colour."""

from collections.abc import Sequence

import numpy as np

from eagle_tui.confidence.eagle import expected_share, softmax
from eagle_tui.confidence.result import EagleScore

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_SHADES, _SHADE_EDGES = "·░▒▓█", (0.05, 0.15, 0.35, 0.65)
SHADE_KEY = "· under 5%   ░ 5 to 15%   ▒ 15 to 35%   ▓ 35 to 65%   █ more"
_SHIFT_CELLS, _CELLS_PER_LOG_ODDS = 8, 4


def distribution(eagle: EagleScore) -> str:
    top = max(eagle.distribution)
    bars = _columns([share / top for share in eagle.distribution], 3, "  {0}{0}{0}")
    digits = "".join(f"{digit:>4} " for digit in range(eagle.max + 1))
    return "\n".join([*bars, digits, "".join(f"{share:>5.0%}" for share in eagle.distribution)])


def heat_map(layer_logits: list[list[float]], eagle: EagleScore, width: int) -> str:
    """Digits down, layers across; under it, which layers count, and each one's expected score."""
    shares = softmax(np.array(layer_logits)[:, : eagle.max + 1])
    count = len(shares)
    cell = 2 if 2 * count + 3 <= width else 1
    rows = [
        f"{digit:>2} "
        + "".join(_SHADES[s] * cell for s in np.digitize(shares[:, digit], _SHADE_EDGES))
        for digit in range(eagle.max, -1, -1)
    ]
    marks = "".join(("▲" if layer in eagle.layers else " ") * cell for layer in range(count))
    axis = f"first layer{f'last ({count})':>{max(count * cell - 11, 10)}}"
    depth = _columns(expected_share(shares).tolist(), 3, "{0}" * cell)
    labels = (eagle.max, "", 0)
    return "\n".join(
        [
            *rows,
            f"   {marks}",
            f"   {axis}",
            "",
            "The score that each layer would give alone:",
            *(f"{label:>2} {row}" for label, row in zip(labels, depth, strict=True)),
        ]
    )


def shift(log_odds: float) -> str:
    """A bar to the left or right of a line, and the same in words."""
    cells = min(round(abs(log_odds) * _CELLS_PER_LOG_ODDS), _SHIFT_CELLS)
    left, right = ("█" * cells, "") if log_odds < 0 else ("", "█" * cells)
    size = " a little" if cells < 3 else " a lot" if cells > 4 else ""
    words = f"{'lowers' if log_odds < 0 else 'raises'} it{size}" if cells else "no effect"
    return f"{left:>{_SHIFT_CELLS}}│{right:<{_SHIFT_CELLS}} {words}"


def _columns(shares: Sequence[float], height: int, cell: str) -> list[str]:
    return [
        "".join(
            cell.format(_EIGHTHS[min(max(round((s * height - row) * 8), 0), 8)]) for s in shares
        )
        for row in reversed(range(height))
    ]
