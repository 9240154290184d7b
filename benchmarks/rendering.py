"""What the chat's formatting takes away from real answers.

uv run python benchmarks/rendering.py write ANSWERS MODEL --prompts 0 25
uv run python benchmarks/rendering.py check ANSWERS --show
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import click

from eagle_tui.api import Model
from eagle_tui.text import printable
from eagle_tui.ui.markdown import Page

_WIDTHS = (10, 36, 76)
_PROMPTS = (
    "Give a numbered list of the five largest planets, with their names in bold.",
    "Write a Python class for a stack, with __init__ and __len__.",
    "Work out 2*3*4 + 2**3 step by step.",
    "Make a Markdown table of three countries, their capitals and populations.",
    "Which shell command deletes every *.tmp and *.log file below this folder?",
    "Write a short Markdown guide to making tea, with headings, bullets and bold text.",
    "Write a C function that swaps two ints through pointers.",
    "Solve x^2 - 3x + 2 = 0, and show the steps in LaTeX.",
    "Compare Python, Java and C in a table.",
    "How do I use find with -exec to list large files?",
    "List the last five Summer Olympics by year, newest first.",
    "Explain *args and **kwargs in Python.",
    "What is the derivative of x**3 * sin(x)?",
    "Give a Markdown table of the operators |, ||, & and *, and what each does.",
    "Where is the hosts file on Windows, and how do I open a network share by its path?",
    "Give a famous quotation as a Markdown block quote, and name its book in italics.",
    "Write a regular expression for email addresses, and explain each part.",
    "State the quadratic formula and the binomial theorem in LaTeX.",
    "Show the multiplication table from 1 to 4 as a Markdown table.",
    "Write a crontab line that runs a backup every five minutes, and explain it.",
    "List the pros and cons of electric cars as nested bullets.",
    "Write a README.md for a small command-line tool.",
    "A shirt costs $20 and a hat costs $15. What do 3 shirts and 2 hats cost?",
    "Show a truth table for AND and OR.",
    "Write a bash script, with comments, that renames all .jpeg files to .jpg.",
)
# A kind of mark, the characters that it may take, and the lines that it may take them from.
_KINDS = (
    ("code fence", "`~", r"[\s>]*(\S+ +)?(```|~~~)[^`]*"),
    ("table rule", "|-:", r"(?=.*\|)[\s|:-]+"),
    ("table pipe", "|", r".*"),
    ("horizontal rule", "-", r"---\s*"),
    ("heading", "#", r"#+ .*"),
    ("backtick", "`", r".*`.+`.*"),
    ("emphasis", "*", r".*\*.+\*.*"),
)


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("answers", type=click.Path(path_type=Path))
@click.argument("model")
@click.option("--prompts", type=(int, int), default=(0, len(_PROMPTS)), help="First, and end.")
@click.option("--samples", default=8)
@click.option("--seed", default=1)
def write(answers: Path, model: str, prompts: tuple[int, int], samples: int, seed: int) -> None:
    """Add to ANSWERS what it still lacks."""
    done = {(a["model"], a["prompt"], a["seed"]) for a in _read(answers)}
    # One thread: on a busy machine, several mostly wait for each other.
    with Model(model, threads=1, offline=True) as loaded:
        for prompt in _PROMPTS[slice(*prompts)]:
            if (model, prompt, seed) not in done:
                best = loaded.best_of(samples, prompt, seed=seed, max_tokens=120, temperature=0.8)
                about = {"model": model, "prompt": prompt, "seed": seed}
                lines = [json.dumps(about | {"text": each.text}) + "\n" for each in best.candidates]
                with answers.open("a", encoding="utf-8") as file:
                    file.writelines(lines)


@main.command()
@click.argument("answers", type=click.Path(exists=True, path_type=Path))
@click.option("--show", is_flag=True, help="Print each line that lost something.")
def check(answers: Path, show: bool) -> None:
    """Count what is not drawn, and fail if any of it is no mark."""
    texts = [answer["text"] for answer in _read(answers)]
    characters: Counter[str] = Counter()
    affected: Counter[str] = Counter()
    seen, faults = set(), 0
    for text in texts:
        changes = _changes(text, _page(text, _WIDTHS[-1], len(text)))
        characters.update(kind for kind, _ in changes)
        affected.update({kind for kind, _ in changes})
        seen |= set(changes)
        for page in (_page(text, width, step) for width in _WIDTHS for step in (4, len(text))):
            # The second test reads the rows alone, so it holds even if the map is wrong.
            drawn = Counter("".join(row.strip.text for row in page.rows))
            missing = Counter(filter(str.isalnum, text)) - drawn
            faults += bool(missing) or any(kind == "OTHER" for kind, _ in _changes(text, page))
    print(f"{len(texts)} answers, {sum(len(''.join(t.split())) for t in texts)} characters")
    for kind, count in characters.most_common():
        print(f"{kind}: {count} characters in {affected[kind]} answers")
    for kind, line in sorted(seen) if show else ():
        print(f"{kind:>16} | {printable(line)}")
    print(f"{faults} of {2 * len(_WIDTHS) * len(texts)} drawings lost something that is no mark")
    raise SystemExit(bool(faults))


def _read(answers: Path) -> list[dict[str, Any]]:
    lines = answers.read_text("utf-8").splitlines() if answers.exists() else []
    return [json.loads(line) for line in lines]


def _page(text: str, width: int, step: int) -> Page:
    page = Page(width, dark=True)
    for start in range(0, len(text), step or 1):
        page.add(text[start : start + step], whole=step == len(text))
    return page


def _changes(text: str, page: Page) -> list[tuple[str, str]]:
    """The kind and the line of each character that is left out or replaced, spaces aside."""
    drawn = {at: glyph.text for row in page.rows for glyph in row.glyphs for at in glyph.source}
    changes = []
    for line in re.finditer(r".+", text):
        for at, character in enumerate(line[0], line.start()):
            if character.isspace() or printable(character) in drawn.get(at, ""):
                continue
            if at in drawn:
                replaced = {"*•": "star as bullet", ">▌": "quote as bar"}
                kind = replaced.get(character + drawn[at], "OTHER")
            else:
                kinds = (
                    k for k, marks, r in _KINDS if character in marks and re.fullmatch(r, line[0])
                )
                kind = next(kinds, "OTHER")
            changes.append((kind, line[0]))
    return changes


if __name__ == "__main__":
    main()
