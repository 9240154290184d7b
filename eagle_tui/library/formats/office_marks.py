"""What anydoc does not heed, put right in a copy: raised and hidden text, headers, and slides."""

import re
from collections.abc import Iterable
from copy import deepcopy

from lxml import etree
from lxml.etree import _Element

from eagle_tui.library.formats.archives import packed, unpacked, xml
from eagle_tui.library.formats.markdown import LOWERED, RAISED, SLIDE, checkbox
from eagle_tui.library.formats.sheet_dates import date_formats, show_dates

_WORD_TEXT = re.compile(r"word/(?:document|footnotes|endnotes|header|footer|comments)\d*\.xml")
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_UNSEEN_RTF = re.compile(rb"(?<!\\)\\(v|deleted)(?![a-z\d])(?:(?!\\\1[0]|\\plain)(?:\\.|[^{}]))*+")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_SYMBOLS = {"2D": "-", "6D": "µ", "A3": "≤", "B0": "°", "B1": "±", "B3": "≥", "B4": "×"}
_OFF = ("0", "false", "off")
_SLIDE_MARK = f"""<sp xmlns="{{}}"><txBody><p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main">
    <r><t>{SLIDE}</t></r></p></txBody></sp>"""
_WORD_HEADING = """<w:p xmlns:w="{}"><w:pPr><w:outlineLvl w:val="0"/></w:pPr>
    <w:r><w:t>{}</w:t></w:r></w:p>"""
# What is not read: the parts that would hold it, and how it shows there.
_NOT_READ = {
    "comments": (r"(xl|ppt)/comments.*|content\.xml", rb"<(\w+:)?(comment|cm|annotation)[ >]"),
    "hidden sheets, rows or columns": (
        r"xl/(workbook|worksheets/[^/]+)\.xml",
        rb'<(\w+:)?(sheet|row|col) [^<>]*(state="(very)?[hH]idden"|hidden="(1|true)")',
    ),
    "formulas without a saved result": (
        r"xl/worksheets/.*",
        rb'<c (?![^<>]*"str")[^<>]*><f>[^<]*</f>(<v ?/>|<v></v>)?</c>',
    ),
    "text boxes": (r"xl/drawings/.*", rb"<a:t>"),
    "charts": (r"xl/charts/chart.*", rb""),
    "embedded documents": (r"word/.*|ppt/slides/.*", rb"<(w:altChunk|o:OLEObject|p:oleObj) "),
}


def marked_rtf(data: bytes) -> bytes:
    data = _UNSEEN_RTF.sub(b"", data)
    data = re.sub(rb"\{\\(?:header|footer)[lrf]?(?![a-z])", rb"{\\par", data)
    for word, mark in ((b"super", RAISED), (b"sub", LOWERED)):
        data = re.sub(rb"(?<!\\)\\%b(?![a-z]) ?" % word, rb"{\\uc0\\u%d}" % ord(mark), data)
    return data


def marked_archive(data: bytes) -> tuple[bytes, str]:
    """And what is left out of it."""
    parts = unpacked(data)

    def tree(name: str) -> _Element:
        return xml(parts.get(name, b"<none/>"))

    unread = [
        what
        for what, (names, sign) in _NOT_READ.items()
        if any(re.fullmatch(names, name) and re.search(sign, part) for name, part in parts.items())
    ]
    trees = {name: xml(part) for name, part in parts.items() if _WORD_TEXT.fullmatch(name)}
    if trees:
        _mark_word(trees, tree("word/styles.xml"))
    dates = date_formats(tree("xl/styles.xml"))
    for name, part in parts.items():
        if dates and _SHEET.fullmatch(name):
            show_dates(trees.setdefault(name, xml(part)), dates, tree("xl/workbook.xml"))
        if _SLIDE.fullmatch(name):
            _mark_slide(trees.setdefault(name, xml(part)))
        elif name.startswith("xl/") and b"vertAlign" in part:
            for run in trees.setdefault(name, xml(part)).iter("{*}r"):
                _shift(run, _SHIFTS.get(_value(run.find("{*}rPr/{*}vertAlign")), ""))
        elif name == "content.xml" and part.lstrip().startswith((b"<", b"\xef\xbb\xbf<")):
            _mark_open_document(trees.setdefault(name, xml(part)), tree("styles.xml"))
    parts |= {name: etree.tostring(root, encoding="utf-8") for name, root in trees.items()}
    return packed(parts), f"Eagle does not read its {' or its '.join(unread)}" if unread else ""


def _name(element: _Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: _Element | None, name: str = "val") -> str:
    """Of an attribute, in whatever namespace."""
    attributes = element.items() if element is not None else ()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def _shift(run: _Element, mark: str) -> None:
    if (text := run.find("{*}t")) is not None and text.text:
        text.text = mark + text.text


def _mark_word(trees: dict[str, _Element], styles: _Element) -> None:
    looks = {_value(style, "styleId"): style.findall("{*}rPr/*") for style in styles}
    for run in [run for tree in trees.values() for run in tree.iter("{*}r")]:
        paragraph = next(run.iterancestors("{*}p"), run)
        named = (paragraph.find("{*}pPr/{*}pStyle"), run.find("{*}rPr/{*}rStyle"))
        inherited = [
            each for style in named for each in looks.get(_value(style), ()) if style is not None
        ]
        look = {_name(each): _value(each) for each in (*inherited, *run.iterfind("{*}rPr/*"))}
        for sign in run.findall("*"):
            if text := _spelt(sign):
                sign.tag, sign.text = etree.QName(run, "t").text, text
        for box in run.findall("{*}fldChar/{*}ffData/{*}checkBox"):
            state = box.findall("{*}checked") or box.findall("{*}default")
            run.insert(0, shown := etree.Element(etree.QName(run, "t")))
            shown.text = checkbox(any(_value(each) not in _OFF for each in state))
        _shift(run, _SHIFTS.get(look.get("vertAlign", ""), ""))
        if look.get("vanish", "0") not in _OFF:
            etree.strip_elements(run, "{*}t")
    (body,) = (body for tree in trees.values() for body in tree.iterchildren("{*}body"))
    for kind, title in (("hdr", ""), ("ftr", "Page footer"), ("comments", "Comments")):
        roots = (tree for tree in trees.values() if _name(tree) == kind)
        blocks = _distinct(root.iterfind("*/*" if kind == "comments" else "*") for root in roots)
        if not title:
            body[:0] = blocks
        elif blocks:
            body.extend(
                [xml(_WORD_HEADING.format(etree.QName(body).namespace, title).encode()), *blocks]
            )


def _spelt(sign: _Element) -> str:
    """What a run holds beside its text. Without these, 5-10 µg would read as 510 g."""
    if _name(sign) == "sym":
        known = _SYMBOLS if _value(sign, "font") == "Symbol" else {}
        return known.get(_value(sign, "char")[-2:].upper(), "[symbol]")
    return "-" if _name(sign) == "noBreakHyphen" else ""


def _distinct(groups: Iterable[Iterable[_Element]]) -> list[_Element]:
    """The first page, and the odd and the even ones, often have the same header."""
    blocks = {"".join(block.itertext()).strip(): block for group in groups for block in group}
    return [deepcopy(block) for text, block in blocks.items() if text]


def _mark_slide(slide: _Element) -> None:
    for run in slide.iter("{*}r"):
        height = _value(run.find("{*}rPr"), "baseline").strip("0%")
        _shift(run, LOWERED if height.startswith("-") else RAISED if height else "")
    for place in slide.iter("{*}ph"):
        if place.get("type") in ("ftr", "dt"):  # anydoc passes over a footer and a date
            del place.attrib["type"]
    for shapes in slide.iterfind("{*}cSld/{*}spTree"):
        shapes.insert(0, xml(_SLIDE_MARK.format(etree.QName(slide).namespace).encode()))


def _mark_open_document(content: _Element, styles: _Element) -> None:
    for tree in (styles, content):  # each has styles of its own, and uses the named ones
        etree.strip_elements(tree, "{*}annotation", "{*}desc", f"{_SVG}title", with_tail=False)
        for inner in tree.iterfind(".//{*}p/*/{*}p"):  # in a shape, and anydoc would run it on
            inner.text, inner.tail = f" {inner.text or ''}", " "
        looks = {
            _value(look.getparent(), "name"): look
            for look in (*styles.iter("{*}text-properties"), *tree.iter("{*}text-properties"))
        }
        for span in list(tree.iter("{*}span", "{*}p", "{*}h", "{*}section")):
            look = looks.get(_value(span, "style-name") or "none")
            height = _value(look, "text-position")
            if "none" in (_value(look, "display"), _value(span, "display")):
                span.clear(keep_tail=True)
            elif height and not height.startswith("0"):
                span.text = (LOWERED if height.startswith(("-", "sub")) else RAISED) + (
                    span.text or ""
                )
    for body in content.iterfind("{*}body/{*}text"):
        margins = (part for page in styles.iter("{*}master-page") for part in page)
        body[:0] = _distinct(part for part in margins if _value(part, "display") != "false")
