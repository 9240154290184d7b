"""The code in an answer, as it is copied."""

import re

from eagle_tui.ui.markdown.lines import LineKind, read


def code_blocks(text: str) -> list[str]:
    blocks: list[list[str]] = []
    indented, blanks = False, 0
    for line in read(text.removesuffix("\n")):
        if line.kind is LineKind.FENCE or (line.kind is LineKind.INDENTED and not indented):
            blocks.append([])
        if line.kind is LineKind.CODE and (fence := line.before.fence):
            blocks[-1].append(re.sub(rf"^[ \t]{{0,{fence.indent}}}", "", line.body[0].text))
        elif line.kind is LineKind.INDENTED:
            blocks[-1] += [
                *[""] * (blanks if indented else 0),
                line.text if line.before.script else re.sub(r"^(\t|    )", "", line.text),
            ]
        if line.kind is LineKind.BLANK:
            blanks += 1
        else:
            indented, blanks = line.kind is LineKind.INDENTED, 0
    return ["\n".join([*lines, ""]) for lines in blocks]
