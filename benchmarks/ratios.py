"""A table row of two figures taken in turn, and of their ratio round by round."""

from statistics import median

HEADER = "| | Eagle | Against | Median (least to most) |\n|---|---|---|---|"
_RATES = ("tok/s", "a minute")


def report(
    name: str, unit: str, pairs: list[tuple[float, float]], peer: str, *, is_cost: bool = False
) -> None:
    """How many times as fast Eagle is; or, if it `is_cost`, how many times as much it takes."""
    ours, theirs = (_figure(median(side), unit) for side in zip(*pairs, strict=True))
    power = 1 if is_cost or unit in _RATES else -1
    ratios = [(first / second) ** power for first, second in pairs]
    spread = f"({min(ratios):.2f} to {max(ratios):.2f}, n = {len(ratios)})"
    ratio = f"{median(ratios):.2f} times as {'much' if is_cost else 'fast'} {spread}"
    print(f"| {name} | {ours} | {theirs}, {peer} | {ratio} |", flush=True)


def _figure(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
