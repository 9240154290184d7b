"""A table row of two figures taken in turn, and of their ratio round by round."""

from statistics import median

HEADER = (
    "| | Eagle | Against | Time or memory, as a ratio: median (least to most) |\n|---|---|---|---|"
)
_RATES = ("tok/s", "a minute")


def report(name: str, unit: str, pairs: list[tuple[float, float]], peer: str) -> None:
    ours, theirs = (_figure(median(side), unit) for side in zip(*pairs, strict=True))
    power = -1 if unit in _RATES else 1  # so that lower is always better
    ratios = [(first / second) ** power for first, second in pairs]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}, n = {len(ratios)})"
    print(f"| {name} | {ours} | {theirs}, {peer} | {spread} |", flush=True)


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
