"""A summary as sentences and tables, which the terminal and the HTML page share."""

from dataclasses import dataclass

from eagle_tui.confidence.metrics import Estimate
from eagle_tui.evaluation.summary import PartSummary, Summary

_LABEL_CHARACTERS = 30


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    title: str
    rows: list[tuple[str, ...]]


def sentences(summary: Summary) -> list[str]:
    lines = [f"{summary.questions:,} questions, {summary.accuracy:.1%} right"]
    if summary.left_out:
        lines.append(f"Left out, because the profile was fitted on them: {summary.left_out:,}")
    if summary.no_probability:
        reasons = ", ".join(f"{code} {count:,}" for code, count in summary.no_probability.items())
        lines.append(f"Without a probability: {reasons}")
    if (part := summary.overall) and part.claimed_when_wrong is not None:
        lines.append(
            f"Wrong answers were given {part.claimed_when_wrong:.0%} on average, and "
            f"{part.likely_when_wrong:.0%} of them were shown as likely"
        )
    if summary.facts and (within := summary.facts.auroc_within) is not None:
        lines.append(f"Among single facts of the same attribute, the AUROC is {within:.3f}")
    return lines


def tables(summary: Summary) -> list[Table]:
    methods = summary.methods.items()
    scores = [
        (name, f"{m.coverage:.0%}", _figure(m.auroc), _figure(m.ece), _figure(m.brier))
        for name, m in methods
    ]
    gains = [(name, _figure(m.meter_gain, "+")) for name, m in methods if m.meter_gain]
    bands = [
        (name, f"{band.answers:,}", f"{band.right / band.answers:.0%}")
        for name, band in reversed(summary.bands.items())
    ]
    rules = [
        (name, _points(rule.accuracy), "" if name == "meter" else _points(rule.meter_gain, "+"))
        for name, rule in (summary.selection or {}).items()
    ]
    kinds = {**summary.kinds, **({"all": summary.overall} if summary.overall else {})}
    every = [
        Table("Scores", [("Method", "Scored", "AUROC", "ECE", "Brier"), *scores]),
        Table("The meter's AUROC minus each method's, paired", [("Method", "Gain"), *gains]),
        Table("What the meter said", [("Band", "Answers", "Right"), *bands]),
        Table("The meter, by the kind that it saw", _parts("Kind", kinds)),
        Table("The meter, by system prompt", _parts("System prompt", summary.systems)),
        *_facts(summary),
        Table("Picking a sample", [("Rule", "Right, %", "The meter's gain, paired"), *rules]),
        Table("The best range of layers", [("By", "Layers", "AUROC", "ECE"), *_best(summary)]),
    ]
    return [table for table in every if len(table.rows) > 1]


def format_summary(summary: Summary) -> str:
    lines = sentences(summary)
    for table in tables(summary):
        widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
        lines += ["", table.title]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table.rows]
    return "\n".join([*lines, "", "In brackets: 95% bootstrap intervals."])


def _parts(heading: str, parts: dict[str, PartSummary]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [(heading, "Asked", "Rated", "Right", "Claimed", "AUROC", "ECE")]
    for name, part in parts.items():
        cells = map(_share, (part.coverage, part.accuracy, part.claimed))
        label = " ".join(name.split())[:_LABEL_CHARACTERS] or "(none)"
        rows.append((label, f"{part.questions:,}", *cells, _figure(part.auroc), _figure(part.ece)))
    return rows


def _facts(summary: Summary) -> list[Table]:
    if summary.facts is None:
        return []
    rated: list[tuple[str, ...]] = [
        ("Attribute", "Facts", "Rated", "Right", "Claimed", "AUROC", "ECE")
    ]
    marks: list[tuple[str, ...]] = [
        ("Attribute", "Marked ones that are wrong", "Wrong ones that are marked")
    ]
    for name, part in {**summary.facts.attributes, "all": summary.facts.overall}.items():
        shares = map(_share, (part.coverage, part.accuracy, part.claimed))
        label = name[:_LABEL_CHARACTERS]
        rated.append((label, f"{part.labelled:,}", *shares, _figure(part.auroc), _figure(part.ece)))
        marks.append((label, _share(part.wrong_when_marked), _share(part.marked_when_wrong)))
    return [Table("Single facts", rated), Table("Single facts that are marked as doubtful", marks)]


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _best(summary: Summary) -> list[tuple[str, ...]]:
    if (maps := summary.layers) is None:
        return []
    cells = [
        (first, last, ranking, error)
        for first, rows in enumerate(zip(maps.auroc, maps.ece, strict=True))
        for last, (ranking, error) in enumerate(zip(*rows, strict=True))
        if ranking is not None and error is not None
    ]
    if not cells:
        return []
    best = {"AUROC": max(cells, key=lambda c: c[2]), "ECE": min(cells, key=lambda c: c[3])}
    return [(by, f"{c[0]} to {c[1]}", f"{c[2]:.3f}", f"{c[3]:.3f}") for by, c in best.items()]


def _figure(figure: Estimate | None, sign: str = "") -> str:
    return figure.with_interval(sign) if figure else "-"


def _points(share: Estimate, sign: str = "") -> str:
    return (
        f"{share.value * 100:{sign}.1f} [{share.low * 100:{sign}.1f}, {share.high * 100:{sign}.1f}]"
    )
