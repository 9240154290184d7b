"""Web pages, through markdownify."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from bs4.element import CData, Declaration, ProcessingInstruction
from markdownify import MarkdownConverter

from eagle_tui.library import limits
from eagle_tui.library.formats import markdown
from eagle_tui.library.passages import Document, sections_of
from eagle_tui.system.files import decode

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_CONVERTED = (
    *("blockquote", "br", "button", "del", "div", "input", "li", "p", "pre", "q", "script"),
    *("select", "sub", "sup", "table", "td", "tr", "ul", *_HEADINGS),
)
_BLOCKS = """address article aside caption center dd details dl dt fieldset figcaption figure footer
    form header hr legend main menu section summary textarea"""
_UNSEEN = "datalist nav noscript rp style svg template title"
# The converted tag that each of these is read as. Nothing is read of a script.
_READ_AS = {"th": "td", "s": "del", "strike": "del", "rt": "button"}
_READ_AS |= dict.fromkeys(_BLOCKS.split(), "div") | dict.fromkeys(_UNSEEN.split(), "script")
_HIDDEN = re.compile(r"(?<![\w-])(?:display:none|visibility:hidden)")
_INLINE_STYLES = {"vertical-align:super": "sup", "line-through": "del", "display:block": "div"}
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)(\w++)(?:\s[^<>]*)?/>")
_MOST_SPANNED = 1000


def read(data: bytes, _suffix: str) -> Document:
    return Document(sections_of(to_markdown(decode(data, "page"))))


def to_markdown(html: str) -> str:
    html = _EMPTY_ELEMENT.sub(r"\g<0></\1>", html)  # or XHTML's <title/> would never end
    page = BeautifulSoup(html, "lxml", huge_tree=True)
    _prepare(page, 0)
    # Wrapping joins the lines of the source, and without a width it breaks none.
    converter = _Converter(
        convert=[*_CONVERTED], bullets="-", heading_style="atx", wrap=True, wrap_width=None
    )
    return markdown.finished(converter.convert_soup(page))


def _prepare(tag: Tag, depth: int) -> bool:
    """Give it a name that the converter knows. Whether it holds a table or a heading."""
    limits.require_within(depth, limits.NESTING, "levels of nesting")
    style, name = "".join(str(tag.get("style", "")).lower().split()), tag.name
    tag.name = _READ_AS.get(name, name)
    if tag.has_attr("hidden") or _HIDDEN.search(style):
        tag.name = "script"
    elif tag.name not in _CONVERTED:
        tag.name = next((like for rule, like in _INLINE_STYLES.items() if rule in style), name)
    holds_parts = False
    for child in list(tag.children):
        if isinstance(child, Tag):
            holds_parts |= _prepare(child, depth + 1)
        elif isinstance(child, CData | Declaration | ProcessingInstruction):
            child.extract()
    if tag.name == "ol":  # markdownify counts all earlier items again for each
        tag.name, number = "div", _number(tag, "start", 1) - 1
        for item in tag.find_all("li", recursive=False):
            item.name, number = "div", _number(item, "value", number + 1)
            item.insert(0, f"{number}. ")
    if tag.name == "table" and (holds_parts or len([*_own(tag, "td")]) <= len([*_own(tag, "tr")])):
        for part in [tag, *_own(tag, "tr"), *_own(tag, "td")]:  # it only lays out the page
            part.name = "div"
    return holds_parts or name in ("table", *_HEADINGS)


def _own(tag: Tag, name: str) -> Iterator[Tag]:
    """Its parts of this name, but for those of an inner table and those that are unseen."""
    for child in tag.children:
        if isinstance(child, Tag) and child.name not in ("table", "script"):
            yield from [child] if child.name == name else _own(child, name)


def _number(tag: Tag, attribute: str, default: int) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return markdown.literal(text)

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "\n" + text

    def convert_del(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markdown.struck(text)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markdown.RAISED + text

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return markdown.LOWERED + text

    def convert_button(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} "

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(el.get("type")).lower()
        if kind in ("checkbox", "radio"):
            return markdown.checkbox(el.has_attr("checked"))
        return "" if kind in ("hidden", "password") else f" {el.get('value', '')} "

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        shown = el.select("option[selected]") or el.find_all("option", limit=1)
        return f" {', '.join(option.get_text() for option in shown)} "

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        el["text"] = text
        return "" if "table" in parent_tags else f" {text} "

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """`text` is what stands outside its cells, such as a caption."""
        rows = [list(_own(row, "td")) for row in _own(el, "tr")] or [list(_own(el, "td"))]
        grid: list[dict[int, str]] = [{} for _ in rows]
        for index, cells in enumerate(rows):
            column = 0
            for cell in cells:
                while column in grid[index]:
                    column += 1
                width = min(max(_number(cell, "colspan", 1), 1), _MOST_SPANNED)
                for row in grid[index : index + max(_number(cell, "rowspan", 1), 1)]:
                    row |= dict.fromkeys(range(column, column + width), "")
                    row[column] = markdown.repeated(str(cell["text"]))
                grid[index][column] = str(cell["text"])
        cut = ([row.get(n, "") for n in range(max(row, default=0) + 1)] for row in grid)
        return f"\n\n{text.strip()}\n\n{markdown.table(cut)}\n\n"
