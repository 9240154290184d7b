"""How well a text is checked against its source. No model is needed.

python benchmarks/support.py changed benchmarks/data/changed_facts.txt
python benchmarks/support.py ragtruth ragtruth.jsonl [--tuning]
python benchmarks/support.py growth
python benchmarks/support.py whole benchmarks/data/whole_document.tsv

A line of ragtruth.jsonl has a `source` (a text, or a `question` and its `passages`) and its
`responses`, each with a `text` and the `unsupported` characters. Every third source is for tuning.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from pathlib import Path

from eagle_tui.checks.support import Support
from eagle_tui.checks.support_mentions import mentions_in
from eagle_tui.claims.whole_document import asks_about_the_whole
from eagle_tui.messages import Attachment, Evidence, from_user

_CHOICE = re.compile(r"\{(.*?)\|(.*?)\}")
_MARKS = ("not_found", "contradicted")


def check(text: str, source: Attachment, question: str = "") -> list[Evidence]:
    return Support().examine(text, [from_user(source, question)], ())


def share(name: str, count: int, total: int) -> None:
    print(f"{name}: {count} of {total} ({count / max(total, 1):.0%})")


def changed(path: Path, *, lists: bool) -> None:
    seen = Counter[str]()
    for document in path.read_text("utf-8").split("\n=== ")[1:]:
        name, _, rest = document.partition("\n")
        text, sentences = rest.split("\n---\n")
        source = Attachment(name, text)
        for sentence in sentences.strip().splitlines():
            before, right, wrong, after = _CHOICE.split(sentence)
            kept, altered = (check(before + each + after, source) for each in (right, wrong))
            start, end = len(before), len(before + wrong)
            marks = [e for e in altered if e.verdict in _MARKS and e.start < end and start < e.end]
            false = [each for each in kept if each.verdict in _MARKS]
            group = "elsewhere" if wrong.lower() in text.lower() else "new"
            seen.update(["all", group, *[f"marked {group}"] * bool(marks)])
            seen.update(false=bool(false), line=any(not each.verdict for each in kept))
            seen.update(wrongly=any(each.verdict == "contradicted" for each in kept))
            for fix in [each for each in marks if each.correction][:1]:
                seen.update(corrected=1, mended=_is_same(right, fix.correction or ""))
                if lists:
                    print(f"  corrected: {sentence} -> {fix.correction}")
            if lists and (false or not marks):
                print("FALSE" if false else "MISSED", sentence, [e.correction for e in false])
    share("Changed, and marked", seen["marked new"] + seen["marked elsewhere"], seen["all"])
    share("  to a value that the source lacks", seen["marked new"], seen["new"])
    share("  to one that it has elsewhere", seen["marked elsewhere"], seen["elsewhere"])
    share("  with a correction", seen["corrected"], seen["all"])
    share("  corrections that give the right value", seen["mended"], seen["corrected"])
    share("Unchanged, and marked", seen["false"], seen["all"])
    share("  as contradicted", seen["wrongly"], seen["all"])
    share("Unchanged, and given a line", seen["line"], seen["all"])


def _is_same(right: str, correction: str) -> bool:
    ours, theirs = (mentions_in(f"of {each}") for each in (right, correction))
    return any(a.readings & b.keys for a in ours for b in theirs)


def ragtruth(path: Path, *, tuning: bool, lists: bool) -> None:
    given, labelled, seen = Counter[str | None](), Counter[str | None](), Counter[str]()
    for number, line in enumerate(path.read_text("utf-8").splitlines()):
        if (number % 3 == 0) != tuning:
            continue
        row = json.loads(line)
        source = row["source"] if isinstance(row["source"], dict) else {"passages": row["source"]}
        for response in row["responses"]:
            text, spans = response["text"], response["unsupported"]
            found = check(
                text, Attachment("source", source["passages"]), source.get("question", "")
            )
            for each in found:
                is_labelled = any(a < each.end and each.start < b for a, b, *_ in spans)
                given[each.verdict] += 1
                labelled[each.verdict] += is_labelled
                if lists and each.verdict in _MARKS:
                    near = (
                        text[max(each.start - 40, 0) : each.start],
                        text[each.end : each.end + 30],
                    )
                    print(is_labelled, repr(text[each.start : each.end].join("[]").join(near)))
                    if each.source:
                        print(f"      -> {each.correction}: {each.source.text[:160]}")
            marks = [each for each in found if each.verdict in _MARKS]
            seen.update(texts=1, spans=len(spans), clean=not spans, false=bool(marks and not spans))
            seen["found"] += sum(
                any(a < e.end and e.start < b for e in marks) for a, b, *_ in spans
            )
    print(seen["texts"], "texts")
    counts = (sum(counter[mark] for mark in _MARKS) for counter in (labelled, given))
    share("Marks that people labelled unsupported", *counts)
    for verdict in (*_MARKS, "confirmed", None):
        share(f"  {verdict or 'sentences with a line'}", labelled[verdict], given[verdict])
    share("Their spans that have a mark", seen["found"], seen["spans"])
    share("Texts without a label that have a mark", seen["false"], seen["clean"])


def growth() -> None:
    draw = random.Random(0)
    words = ["".join(draw.choices("aeioubcdfglmnprst", k=draw.randint(3, 9))) for _ in range(9000)]
    for size in (100_000, 1_000_000):
        lines = [
            f"The {' '.join(draw.choices(words, k=9))} paid {draw.choice(words).title()} "
            f"${draw.randint(1, 9999)} on {draw.randint(1, 28)} March."
            for _ in range(size // 90)
        ]
        source, began = Attachment("long", "\n".join(lines)[:size]), time.process_time()
        check(" ".join(lines[:10]), source)
        print(f"{size:,} characters, 10 sentences: {time.process_time() - began:.2f} s")


def whole(path: Path, *, lists: bool) -> None:
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines() if line[0] != "#"]
    for label in ("whole", "part"):
        prompts = [prompt for each, prompt in rows if each == label]
        taken = [each for each in prompts if asks_about_the_whole(each, ["report.pdf"])]
        share(f"About the {label}, and summarised in parts", len(taken), len(prompts))
        for each in prompts if lists else ():
            if (each in taken) != (label == "whole"):
                print("  ", each)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["changed", "ragtruth", "growth", "whole"])
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--list", action="store_true", help="Print each case.")
    arguments = parser.parse_args()
    if arguments.what == "changed":
        changed(arguments.path, lists=arguments.list)
    elif arguments.what == "ragtruth":
        ragtruth(arguments.path, tuning=arguments.tuning, lists=arguments.list)
    elif arguments.what == "whole":
        whole(arguments.path, lists=arguments.list)
    else:
        growth()
