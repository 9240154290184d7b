"""Which of a search's passages the model gets, and which rows of their tables.

A small model is easily misled by a second passage, and loses its way among columns.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from eagle_tui.checks.support_lines import lines_of
from eagle_tui.claims.asking import telling_stems
from eagle_tui.claims.words import stems_in
from eagle_tui.helpers.client import Helpers
from eagle_tui.library.readings import Reading, age, are_versions, differ, read
from eagle_tui.library.store import Match
from eagle_tui.messages import Source
from eagle_tui.system.jobs import Job

# How far a passage may lie behind the best, in log-odds, to be read; and to reach the model.
READ_WITHIN, GIVEN_WITHIN = 3.5, 1.5
MOST_READ, _MOST_GIVEN = 4, 2
# The same for a table's rows, in which each word of the question counts for so much.
MOST_ROWS, ROW_WITHIN, WORD_WEIGHT = 4, 3.0, 2.0
_SENT = re.compile(r", \d\d? [A-Z][a-z]+ \d{4}\)(?=\n| › )")
_ABOUT_MAIL = re.compile(r"(?i)\b(?:sen[dt]|wr[io]te|(?:e-?)?mail(?:ed)?)\b")


def readings_of(models: Helpers, question: str, found: Sequence[Match], job: Job) -> list[Reading]:
    """The most promising first."""
    near = (each for each in found[:MOST_READ] if each.score >= found[0].score - READ_WITHIN)
    sources = (replace(each.source, score=each.score) for each in near)
    readings = [read(models, question, _focused(models, question, each, job)) for each in sources]
    return sorted(readings, key=lambda each: -each.promise)


def selected(question: str, readings: Sequence[Reading]) -> tuple[Source, ...]:
    """Of several versions, the model gets the newest. Any that differs is kept to be shown."""
    first = readings[0]
    versions = [first, *(each for each in readings[1:] if are_versions(question, first, each))]
    newest = max(versions, key=age)
    near = (each for each in readings if each.promise >= first.promise - GIVEN_WITHIN)
    given = [newest, *(each for each in near if each not in versions)][:_MOST_GIVEN]
    older = next((each for each in versions if each is not newest and differ(newest, each)), None)
    shown = [replace(older.source, is_given=False)] if older else []
    return (*(each.source for each in given), *shown)


def _focused(models: Helpers, question: str, source: Source, job: Job) -> Source:
    """A mail goes without the day it was sent, which both readers would give for any "when"."""
    text = source.text if _ABOUT_MAIL.search(question) else _SENT.sub(")", source.text, 1)
    text = _with_likeliest_rows(models, question, PurePath(source.path).stem, text, job)
    return replace(source, focus=text if text != source.text else "")


def _with_likeliest_rows(models: Helpers, question: str, name: str, text: str, job: Job) -> str:
    """In which each value follows the name of its column."""
    rows = [line for line in lines_of(text) if line.header]
    spelled = [_spelled(line.header, text[line.start : line.end]) for line in rows]
    if not rows or not all(spelled) or len({line.header for line in rows}) > 1:
        return text
    asked = telling_stems(question)
    relevances = models.rerank(question, [f"{name}: {row}" for row in spelled], job)
    scores = [
        relevance + WORD_WEIGHT * len(asked & stems_in(row))
        for relevance, row in zip(relevances, spelled, strict=True)
    ]
    least = max(sorted(scores)[-MOST_ROWS:][0], max(scores) - ROW_WITHIN)
    kept = (row for row, score in zip(spelled, scores, strict=True) if score >= least)
    return text[: text.index(rows[0].header)] + "\n".join(kept) + text[rows[-1].end :]


def _spelled(header: str, row: str) -> str:
    """Nothing if the row does not fit its header."""
    names, cells = _cells(header), _cells(row)
    if len(names) != len(cells) or len(names) < 2:
        return ""
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell) + "."


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().removeprefix("|").removesuffix("|").split("|")]
