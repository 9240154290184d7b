"""The report's plots, as SVG."""

from collections.abc import Iterable
from html import escape

import numpy as np

from eagle_tui.confidence.metrics import Labels, Scores, bin_of

_SIDE, _LEFT, _TOP, _BOTTOM, _RIGHT = 220, 48, 28, 42, 14
_LEGEND_WIDTH = 130
# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#777")
_SHARES = [(share, f"{share:g}") for share in (0, 0.25, 0.5, 0.75, 1)]
_FEWEST_KEPT = 10


def reliability(title: str, scores: Scores, correct: Labels) -> str:
    """A dot for each bin, with an area in proportion to its answers."""
    marks = [_line([(0, 0), (1, 1)], "#999", dashes="4 3")]
    bins = bin_of(scores)
    for inside in (bins == index for index in np.unique(bins)):
        x, y = _place(scores[inside].mean(), correct[inside].mean())
        radius = 1.5 + 13 * np.sqrt(inside.mean())
        marks.append(
            f'<circle cx="{x}" cy="{y}" r="{radius:.1f}" fill="{_COLOURS[0]}" opacity=".75">'
            f"<title>{correct[inside].sum()} of {inside.sum()} right</title></circle>"
        )
    return _chart(title, "Score", "Share right", _SHARES, marks)


def coverage_curves(columns: dict[str, Scores], correct: Labels) -> str:
    """How right the answers are that a rising threshold keeps. One without a score is not kept."""
    marks = []
    for index, ((name, scores), colour) in enumerate(zip(columns.items(), _COLOURS, strict=False)):
        order = np.argsort(-scores)[: np.isfinite(scores).sum()]
        kept = np.flatnonzero(np.diff(scores[order], append=-1)) + 1  # a threshold splits no tie
        kept = kept[kept >= min(_FEWEST_KEPT, len(order))]
        kept = kept[:: -max(1, len(kept) // 150)]
        accuracy = np.cumsum(correct[order])[kept - 1] / kept
        marks.append(_line(zip(kept / len(correct), accuracy, strict=True), colour))
        marks.append(_legend(index, name, colour))
    title = "Accuracy against coverage"
    return _chart(title, "Share of answers kept", "Share right", _SHARES, marks, legend=True)


def heat_map(title: str, cells: list[list[float | None]]) -> str:
    values = np.array(cells, float)
    if np.isnan(values).all():
        return ""
    low, high, count = np.nanmin(values), np.nanmax(values), len(cells)

    def colour(value: float) -> str:
        return f"hsl(205 80% {94 - 72 * (value - low) / (high - low or 1):.0f}%)"

    marks, size = [], f"{_SIDE / count + 0.3:.1f}"
    for first, last in np.argwhere(np.isfinite(values)):
        x, y = _place(last / count, (first + 1) / count)
        marks.append(
            f'<rect x="{x}" y="{y}" width="{size}" height="{size}" '
            f'fill="{colour(values[first, last])}"/>'
        )
    for index, value in enumerate(np.linspace(high, low, 5)):
        marks.append(_legend(index, f"{value:.2f}", colour(value)))
    ticks = [((layer + 0.5) / count, str(layer)) for layer in range(0, count, -(-count // 6))]
    return _chart(title, "Last layer", "First layer", ticks, marks, legend=True)


def _place(x: float, y: float) -> tuple[float, float]:
    return round(float(_LEFT + x * _SIDE), 1), round(float(_TOP + (1 - y) * _SIDE), 1)


def _line(points: Iterable[tuple[float, float]], colour: str, dashes: str = "none") -> str:
    path = " ".join("{},{}".format(*_place(*point)) for point in points)
    return (
        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.6" '
        f'stroke-dasharray="{dashes}"/>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(text)}</text>'


def _legend(index: int, label: str, colour: str) -> str:
    x, y = _LEFT + _SIDE + _RIGHT, _TOP + 18 * index
    swatch = f'<rect x="{x}" y="{y}" width="12" height="12" fill="{colour}"/>'
    return swatch + _text(x + 17, y + 10, label, "start")


def _chart(
    title: str,
    across: str,
    up: str,
    ticks: list[tuple[float, str]],
    marks: list[str],
    *,
    legend: bool = False,
) -> str:
    width = _LEFT + _SIDE + _RIGHT + _LEGEND_WIDTH * legend
    height, (middle_x, middle_y) = _TOP + _SIDE + _BOTTOM, _place(0.5, 0.5)
    parts = [
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<rect x="{_LEFT}" y="{_TOP}" width="{_SIDE}" height="{_SIDE}" fill="none" '
        'stroke="#bbb"/>',
        _text(middle_x, 17, title, more='font-weight="bold"'),
        _text(middle_x, height - 8, across),
        _text(-middle_y, 13, up, more='transform="rotate(-90)"'),
    ]
    for share, label in ticks:
        x, y = _place(share, share)
        parts += [_text(x, _TOP + _SIDE + 15, label), _text(_LEFT - 5, y + 4, label, "end")]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'aria-label="{escape(title)}" font-family="sans-serif" font-size="11">'
        f"{''.join(parts + marks)}</svg>\n"
    )
