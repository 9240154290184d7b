"""Writes reference.md from the program's own commands and settings."""

from collections.abc import Sequence
from pathlib import Path

import click

from eagle_tui.cli.main import contexts, eagle
from eagle_tui.settings.kinds import KINDS, PRESET_SETTINGS

_INTRODUCTION = """\
# Reference

Written by `uv run python docs/make_reference.py`; a test checks that it is current.
"""


def reference() -> str:
    root = click.Context(eagle, info_name="eagle", **eagle.context_settings)
    commands = list(contexts(root))
    rows = [(c.command_path, row) for c in commands for row in _flags(c)]
    users = {row: [path for path, other in rows if other == row] for _, row in rows}
    lines = [_INTRODUCTION, "## Commands", ""]
    for context in commands:
        usage = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
        paragraphs = (context.command.help or "").split("\n\n")
        lines += [f"`{usage}`: {' '.join(' '.join(paragraphs).split())}", ""]
        if own := [row for row in _flags(context) if len(users[row]) == 1]:
            lines += [*_table(("Flag", "Meaning"), own), ""]
    shared = [
        (*row, ", ".join(path.removeprefix("eagle ") for path in paths))
        for row, paths in users.items()
        if len(paths) > 1
    ]
    lines += ["## Flags that commands share", "", *_table(("Flag", "Meaning", "In"), shared), ""]
    settings = [
        (f"`{name}`", kind.description, "yes" if name in PRESET_SETTINGS else "")
        for name, kind in KINDS.items()
    ]
    meaning = "In [settings.toml](settings.md), each but `theme` sets the flag of the same name."
    lines += ["## Settings", "", meaning, "", *_table(("Name", "Values", "In a preset"), settings)]
    return "\n".join(lines) + "\n"


def _flags(context: click.Context) -> list[tuple[str, str]]:
    options = (each for each in context.command.params if isinstance(each, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    return [(f"`{names}`", " ".join(meaning.split())) for names, meaning in records]


def _table(titles: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    cells = [titles, ("---",) * len(titles), *rows]
    escaped = ([cell.replace("|", "\\|").replace("<=", " ≤ ") for cell in row] for row in cells)
    return [f"| {' | '.join(row)} |" for row in escaped]


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8", newline="\n")
