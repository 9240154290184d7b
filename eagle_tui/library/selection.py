"""Which of a search's passages the model gets, and which rows of their tables.

A small model is easily misled by a second passage, and loses its way among columns.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from eagle_tui.checks.support_lines import lines_of
from eagle_tui.helpers.client import Helpers
from eagle_tui.library.readings import Reading, age, read, versions_of
from eagle_tui.library.store import Match
from eagle_tui.messages import Source
from eagle_tui.system.jobs import Job

# How far a passage may lie behind the best, in log-odds, to be read; and to reach the model.
READ_WITHIN, GIVEN_WITHIN = 3.5, 1.0
MOST_READ, _MOST_GIVEN, _MOST_ROWS = 4, 2, 3


def readings_of(models: Helpers, question: str, found: Sequence[Match], job: Job) -> list[Reading]:
    """The most promising first."""
    near = (each for each in found[:MOST_READ] if each.score >= found[0].score - READ_WITHIN)
    sources = (replace(each.source, score=each.score) for each in near)
    readings = [read(models, question, _focused(models, question, each, job)) for each in sources]
    return sorted(readings, key=lambda each: -each.promise)


def selected(question: str, readings: Sequence[Reading]) -> tuple[Source, ...]:
    """Of several versions, the model gets the newest. The others are kept to be shown."""
    versions = [readings[0], *versions_of(question, readings[0], readings[1:])]
    newest = max(versions, key=age)
    near = (each for each in readings if each.promise >= readings[0].promise - GIVEN_WITHIN)
    given = [newest, *(each for each in near if each not in versions)][:_MOST_GIVEN]
    older = (replace(each.source, is_given=False) for each in versions if each is not newest)
    return (*(each.source for each in given), *older)


def _focused(models: Helpers, question: str, source: Source, job: Job) -> Source:
    """With only the likeliest rows of a table, in which each value follows its column's name."""
    text = source.text
    rows = [line for line in lines_of(text) if line.header]
    spelled = [_spelled(line.header, text[line.start : line.end]) for line in rows]
    if not rows or not all(spelled) or len({line.header for line in rows}) > 1:
        return source
    before, after = text[: text.index(rows[0].header)], text[rows[-1].end :]
    if len(rows) > _MOST_ROWS:
        name = PurePath(source.path).stem
        scores = models.rerank(question, [f"{name}: {row}" for row in spelled], job)
        least = sorted(scores)[-_MOST_ROWS]
        spelled = [row for row, score in zip(spelled, scores, strict=True) if score >= least]
    return replace(source, focus=before + "\n".join(spelled) + after)


def _spelled(header: str, row: str) -> str:
    """Nothing if the row does not fit its header."""
    names, cells = _cells(header), _cells(row)
    if len(names) != len(cells) or len(names) < 2:
        return ""
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell) + "."


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().removeprefix("|").removesuffix("|").split("|")]
