"""A run's answers with their facts in brackets, for reading. A doubtful one has a question mark.

uv run python benchmarks/marked_facts.py RUN
"""

import sys
from pathlib import Path

from eagle_tui.runs.folder import RunFolder
from eagle_tui.text import printable


def main(folder: Path) -> None:
    for record in RunFolder(folder).records:
        text = record.answer
        for fact in reversed(record.facts or ()):
            chance = "-" if fact.probability is None else f"{100 * fact.probability:.0f}"
            shown = f"[{fact.text}|{chance}{'?' * fact.doubtful}]"
            text = text[: fact.start] + shown + text[fact.end :]
        print(printable(f"{record.id} ({record.recognised_kind}): {' '.join(text.split())}"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
