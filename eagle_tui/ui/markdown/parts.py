"""The parts of an answer that can be picked: its code, and its sentences."""

import re
from collections.abc import Iterator

from eagle_tui.text import SENTENCE_END
from eagle_tui.ui.markdown.inline import Piece, literals
from eagle_tui.ui.markdown.lines import BULLET, LineKind, is_prose, read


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


def sentences(text: str) -> Iterator[str]:
    """Those of the prose, as it is shown. A formula of several lines is one."""
    passages: list[tuple[str, list[str]]] = []
    for line in read(text):
        body = _text(line.body)
        if line.kind is LineKind.MATHS:
            passages[-1][1].append(body)
        elif line.kind in (LineKind.PROSE, LineKind.HEADING):
            marker = _text(line.lead[1:])
            bullet = marker in ("", BULLET) or (marker == "-" and is_prose(body))
            passages.append(("" if bullet else f"{marker} ", [body]))
        passages += [("", [_text(cell)]) for cell in line.cells]
    for marker, lines in passages:
        first, *others = _split(" ".join(lines))
        yield from filter(None, map(str.strip, [marker + first, *others]))


def _split(text: str) -> Iterator[str]:
    maths = {at for span in literals(text) if span.closed for at in range(span.start + 1, span.end)}
    start = 0
    for end in SENTENCE_END.finditer(text):
        if end.start() not in maths:
            yield text[start : end.start()]
            start = end.end()
    yield text[start:]


def _text(pieces: list[Piece]) -> str:
    return "".join(piece.text for piece in pieces).replace("\r", "").strip()
