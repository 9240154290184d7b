"""A run's last 60 whole answers without a frequency, with their facts in brackets, for reading.

A doubtful one has a question mark. The last line sums `expected_wrong_facts`, to set against the
wrong ones that a reader finds.

uv run python benchmarks/marked_facts.py RUN
"""

import sys
from pathlib import Path

from eagle_tui.confidence.result import expected_wrong
from eagle_tui.runs.folder import RunFolder
from eagle_tui.text import printable

ANSWERS = 60


def main(folder: Path) -> None:
    whole = (each for each in RunFolder(folder).records if each.finish == "stop")
    records = [each for each in whole if each.scores["meter"] is None][-ANSWERS:]
    for record in records:
        text = record.answer
        for fact in reversed(record.facts or ()):
            chance = "-" if fact.probability is None else f"{100 * fact.probability:.0f}"
            shown = f"[{fact.text}|{chance}{'?' * fact.doubtful}]"
            text = text[: fact.start] + shown + text[fact.end :]
        print(printable(f"{record.id} ({record.recognised_kind}): {' '.join(text.split())}"))
    expected = [expected_wrong(record.facts or ()) for record in records]
    counted = [each for each in expected if each is not None]
    print(f"In the {len(counted)} answers with a count, {sum(counted):.1f} should be wrong")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
