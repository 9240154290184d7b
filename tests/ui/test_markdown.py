"""Formatting loses nothing. What must be shown is known from how each text was put together."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.geometry import Offset

from eagle_tui.text import printable
from eagle_tui.ui.markdown import Page, code_blocks, rows

CHINESE = "北京是中华人民共和国的首都也是一座历史名城。"
BOLD_CHINESE = "**提示\uff1a**先保存文件。"

# Each of these keeps every character, at the start of a line or within one.
LITERAL = [
    *[
        "2*3*4",
        "2**3 + 4**2",
        "a * b * c",
        "(a+b)*(c-d)*e",
        "x**2*y**2",
        "2 ** 3 ** 2",
        "x_1 + y_1",
    ],
    *["$a*b*c$", r"$a\,b$", "$a **b** c$", r"\(\{1, 2\}\)", r"\[ x *y z* w \]", "$$a_i *b c*$$"],
    *["> 5", ">= 5", "#1", "# 1", "~5", "~5 to ~6", "-5", "- 3x", "+ 2", "* 4", "= 7", "5! = 120"],
    *["*.tmp*.log", "*.c *.h", "*cache*", "**/*.py", "src/**/a/**", '"*test*"', "'**' or '**'"],
    *["__init__.py", "__main__", "_private_", "snake_case_name", "f(*args, **kwargs)", "char **p"],
    *[r"{} \;", r"C:\Users\me\.config", r"\\server", r"\*a b\*", r"a\_b", "~/a ~/b", "~~old~~"],
    *[
        "f(int *a, int* b)",
        "f(T**a, T** b)",
        "x=`pwd`",
        ">>> f()",
        "<b>x</b>",
        "&amp;",
        "[a](http://b.example/c_d_e)",
        "长*宽*高",
    ],
    *["42.", "1)", "007.", "word", "Two words.", "e\u0301te\u0301", "👩\u200d🔬", "*\ufe0f\u20e3"],
]
# As written, and as shown.
FORMATTED = [
    ("**bold**", "bold"),
    ("**x = 2*3**", "x = 2*3"),
    ("*in italics*", "in italics"),
    ("***both ways***", "both ways"),
    ("`a **b** c`", "a **b** c"),
    ("``a ` b``", "a ` b"),
    (r"`C:\`", "C:\\"),
    ("**`__len__`**", "__len__"),
    (BOLD_CHINESE, BOLD_CHINESE.replace("*", "")),
]


def page_of(text, width=80, step=None, raw=False):
    page = Page(width, dark=True, raw=raw)
    for start in range(0, len(text), step or len(text) or 1):
        page.add(text[start : start + (step or len(text))], whole=step is None)
    return page


def shown(text, width=80, **how):
    return [row.strip.text.rstrip() for row in page_of(text, width, **how).rows]


def squeezed(text):
    return "".join(text.split())


def styled(text, attribute):
    parts = (part for row in page_of(text).rows for part in row.strip)
    return "".join(part.text for part in parts if getattr(part.style, attribute))


def columns_of(lines):
    """The text of each column of a drawn table, from top to bottom."""
    cells = [line.split("│") for line in lines if "─" not in line]
    return [squeezed("".join(column)) for column in zip(*cells, strict=True)]


def check_map(text, page):
    """Returns the offsets that are drawn. Columns are measured here, on the painted text."""
    drawn = set()
    for y, row in enumerate(page.rows):
        painted = ""
        for glyph in row.glyphs:
            if glyph.source and glyph.source.start not in drawn:
                source = text[glyph.source.start : glyph.source.stop]
                if source + glyph.text not in ("*•", ">▌"):
                    assert glyph.text.strip(" ") == printable(source).strip(" \t")
                place = Offset(painted.count("."), y)
                assert set(glyph.source) <= row.offsets
                assert not glyph.width or page.offset_at(place) == glyph.source.start
                drawn.update(glyph.source)
            painted += "." * cell_len(glyph.text)
        assert row.strip.text == "".join(glyph.text for glyph in row.glyphs)
    return drawn


@pytest.mark.parametrize("step", [None, 1])
@pytest.mark.parametrize(
    "text",
    [
        "So 2*3*4 = 24, and 2**3 + 4**2 = 24.",
        "3. Bronze\n2. Silver\n1. Gold",
        "1996. Atlanta\n2000. Sydney\n2004. Athens",
        "1) One\n1) One again\n007. Bond",
        "rm *.tmp*.log; python __init__.py",
        r"-exec ls -lh {} \;",
        "$$\nf(x)\n=\nx^2\n- 3x\n+ 2\n$$",
        "\\[\nmass\n* acceleration\n> Force here\n\\]",
        "\\begin{align}\na &= b \\\\\n* rate\n\\end{align}",
        "f(x)\n=\nx^2\n- 3x\n+ 2",
        "  12\n+ 30\n---\n  42",
        "Title\n=====\nOther\n-----",
        "- old line\n+ new line",
        "# Install it\npip install x \\\n  --user",
        "echo `date`",
        "cp *old new* dir",
        "> npm install",
        "Write **kwargs with '**'.",
        "Write f(**kwargs) or g(T**a, T** b).",
        "* (star) multiplies",
        "> Get-ChildItem",
        "x **2 + y** 2",
        "* * * * * backup.sh",
        "* 5 * * * backup.sh",
        "    return a **b** c",
        "#!/bin/bash\n\n# Rename the files\n\nNOW=`date` # Today.\n\n## The **end**",
        "x / y\n~~~~~~^^^",
        "|x| = 3\n|y| = 4",
        "It costs $5, and $10.",
        "```",
        "***",
        *LITERAL,
    ],
)
def test_what_is_not_plainly_formatting_is_shown_as_written(text, step):
    page = page_of(text, step=step)
    if text == "```" and step:
        page.add("", whole=True)
    assert [row.strip.text for row in page.rows] == text.split("\n")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        *((source, [result]) for source, result in FORMATTED),
        ("# Tea\n\nText\n## C#\nMore", ["Tea", "", "Text", "", "C#", "More"]),
        ("A\n\n\n---\n\nB\n\n", ["A", "", "─" * 20, "", "B"]),
        ("10. one two three four five", ["10. one two three", "    four five"]),
        ("* Top\n  - one two three four", ["• Top", "  - one two three", "    four"]),
        (
            "> One two three four five\n>\n> > Six",
            ["▌ One two three four", "▌ five", "▌", "▌ ▌ Six"],
        ),
        ("```py x=1\n# a\n\n\t*b*\n```\nC", ["py x=1", "  # a", "", "      *b*", "", "C"]),
        ("````\n```\n````", ["  ```"]),
        ("#!/bin/sh\n```\nls\n```\n**Done**", ["#!/bin/sh", "", "  ls", "", "Done"]),
        ("* **A:** *b c* done\n* `x`", ["• A: b c done", "• x"]),
        ("| A || | B |\n|-|-|\n| || |\n||c|", ["A || │ B", "─────┼──", "||", "     │ c"]),
        ("$5 or **$6**", ["$5 or $6"]),
        ("a\tb\r\n漢\tc\r\n", ["a   b", "漢  c"]),
        ("a|b\n-|-:\n`x|y`|10", ["a   │  b", "────┼───", "x|y │ 10"]),
        ("|a|b|\n|-|-|\n|1|2|3|\n|4|", ["a │ b", "──┼────", "1 │ 2|3", "4"]),
        ("|a|b|\n|-|-|\n| P(A|B) | $|x|$ |", ["a      │ b", "───────┼──────", "P(A|B) │ $|x|$"]),
    ],
)
def test_formatting(text, lines):
    assert shown(text, 20) == shown(text, 20, step=1) == lines


def test_styles():
    assert styled(BOLD_CHINESE, "bold") == "提示\uff1a"
    assert styled("这是**重点**内容", "bold") == "重点"
    assert styled("## Tea\n1. **Hot:** *very hot* `x`", "bold") == "Tea1.Hot:x"
    assert styled("It is *very* hot, *I think*.\n> Yes sir.", "italic") == "veryI thinkYes sir."
    assert styled("```python\r\nx = y\r\nif 漢: pass\r\n```", "color") == "ifpass"


@pytest.mark.parametrize("width", [12, 24, 40])
@pytest.mark.parametrize(
    "cell", ["Wolfeschlegelsteinhausenbergerdo", "https://a.example/b_c/d?e=f&g=*", CHINESE]
)
def test_table_cells_fold(cell, width):
    lines = shown(f"| Name | Note |\n|---|---|\n| {cell} | `a | b` end |", width)
    assert columns_of(lines) == [f"Name{cell}", "Notea|bend"]
    assert max(map(cell_len, lines)) <= width


def test_the_map_counts_offsets_in_the_answer_and_columns_on_the_screen():
    text = "## Tea\r\n\r\n**漢**e\u0301\tx\ry\n\n|a|b|\n|-|-|\n|c|d|"
    page = page_of(text)
    places = {"T": (0, 0), "漢": (0, 2), "e": (2, 2), "x": (4, 2), "y": (5, 2), "d": (4, 6)}
    assert [text[page.offset_at(Offset(*place))] for place in places.values()] == list(places)
    assert check_map(text, page).isdisjoint(map(text.index, "#*\r|"))
    assert [text[page.offset_at(Offset(x, 2))] for x in range(6)] == [*"漢漢e\txy"]
    assert {page.offset_at(Offset(*at)) for at in [(2, 6), (6, 2), (-1, 0), (0, -1), (0, 7)]} == {
        None
    }


def joined(pairs, between=" "):
    return tuple(between.join(side) for side in zip(*pairs, strict=True))


def framed(strategy, written, result):
    return strategy.map(lambda pair: (written.format(pair[0]), result.format(pair[1])))


literal = st.sampled_from(LITERAL).map(lambda text: (text, text))
phrases = st.lists(literal | st.sampled_from(FORMATTED), min_size=1, max_size=5).map(joined)
verbatim = st.lists(
    literal | st.sampled_from([(source, source) for source, _ in FORMATTED]), min_size=1, max_size=4
).map(lambda pairs: joined(pairs, "\n"))
markers = st.sampled_from(["- ", "+ ", "3. ", "1996. ", "007. ", "1) ", "      - "])
items = st.tuples(markers.map(lambda marker: (marker, marker)), phrases).map(joined)
passages = st.one_of(
    framed(phrases, "So {}", "So {}"),
    st.lists(literal, min_size=1, max_size=4).map(lambda pairs: joined(pairs, "\n")),
    framed(st.lists(items, min_size=1).map(lambda p: joined(p, "\n")), "1. A\n{}", "1. A {}"),
    framed(phrases, "### Part {}", "Part {}"),
    framed(phrases, "> Said, {}", "Said, {}"),
    framed(verbatim, "```python title\n{}\n```", "python title {}"),
    framed(verbatim.filter(lambda pair: "$$" not in pair[0]), "$$\n{}\n$$", "$$ {} $$"),
)
tables = st.integers(2, 3).flatmap(
    lambda count: st.lists(
        st.lists(phrases, min_size=count, max_size=count), min_size=1, max_size=3
    )
)


def table_source(table):
    head, *body = ("| " + " | ".join(source for source, _ in row) + " |" for row in table)
    return "\n".join([head, "|---" * len(table[0]) + "|", *body])


@settings(max_examples=300)
@given(
    st.lists(passages | tables, min_size=1, max_size=5),
    st.sampled_from([1, 2, 3, 4, 20, 40, 80]),
    st.sampled_from([None, 3, 11]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_every_character_but_the_marks_is_shown_in_order(parts, width, step, newline):
    sources = [table_source(part) if isinstance(part, list) else part[0] for part in parts]
    text = "\n\n§\n\n".join(sources).replace("\n", newline)
    page = page_of(text, width, step)
    drawn = "\n".join(row.strip.text for row in page.rows).split("§")
    for part, source, lines in zip(parts, sources, drawn, strict=True):
        if not isinstance(part, list):
            assert squeezed(lines.replace("▌", "")) == squeezed(part[1])
        elif width >= 20:
            columns = [squeezed(joined(column)[1]) for column in zip(*part, strict=True)]
            assert columns_of(lines.strip("\n").split("\n")) == columns
        else:  # too narrow for columns
            assert squeezed(lines) == squeezed(source)
    assert {at for at, each in enumerate(text) if each.isalnum()} <= check_map(text, page)


soup = st.lists(
    st.sampled_from(
        [
            *"\n\n\n\t\r #>-+=|*`_~$\\[]().:1a龜\u0301\u200d\ufe0f\x1b",
            *["```", "~~~", "1. ", "* ", "> ", "## ", "**", "Word ", "\n\n", "|-|-|\n", "    "],
        ]
    ),
    max_size=40,
).map("".join)


@settings(max_examples=500)
@given(soup, st.sampled_from([0, 1, 2, 3, 5, 9, 16, 40]))
def test_any_text_fits_and_loses_only_marks(text, width):
    page = page_of(text, width)
    assert all(row.strip.cell_length <= max(width, 2) for row in page.rows)
    lost = Counter(squeezed(printable(text))) - Counter("".join(shown(text, width)))
    assert set(lost) <= set("*`#>|-:~")
    assert {at for at, each in enumerate(text) if each.isalnum()} <= check_map(text, page)
    streamed = page_of(text, width, step=2)
    assert squeezed("".join(row.text for row in streamed.rows)) in (
        squeezed("".join(row.text for row in page.rows)),
        *([""] if set(text) <= set("`~ \t\r\n") else []),
    )


@given(soup, st.sampled_from([0, 1, 3, 16]), st.sampled_from([None, 1, 5]))
def test_the_raw_view_has_every_character(text, width, step):
    page = page_of(text, width, step, raw=True)
    assert squeezed("".join(row.strip.text for row in page.rows)) == squeezed(printable(text))
    assert {at for at, each in enumerate(text) if not each.isspace()} <= check_map(text, page)


def test_the_raw_view_keeps_lines_and_wraps_them():
    text = "## **Tea**\n\n\n  `one` two three"
    lines = ["## **Tea**", "", "", "  `one` two", "three"]
    assert shown(text, 12, raw=True) == shown(text, 12, raw=True, step=1) == lines


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    ("head", "part"),
    [
        ("", "w{} "),
        ("```c\n", "w{};\n"),
        ("```c\n", "w{}; "),
        ("", "- w{}\n"),
        ("", "w{}\n\n"),
        ("$$\n", "w{}\n"),
        ("|a|\n|-|\n", "| w{} |\n"),
    ],
)
def test_a_long_block_loses_no_word_and_only_its_end_is_drawn_again(head, part, raw, monkeypatch):
    text = head + "".join(map(part.format, range(1500)))
    page, measured = Page(60, dark=True, raw=raw), []
    monkeypatch.setattr(rows, "printable", lambda text: measured.append(text) or text)
    for start in range(0, len(text), 97):
        measured.clear()
        page.add(text[start : start + 97])
        assert 0 < len(measured) < 3000 < len(text) / 2
    words = re.findall(r"w\d+", "\n".join(row.text for row in page.rows))
    assert words == [f"w{number}" for number in range(1500)]


@pytest.mark.parametrize("unit", ["*", "> ", "`", "- ", "**a ", "$a ", "\\(", "|", "\u0301", "1. "])
def test_long_runs_of_marks_lose_no_word(unit):
    text = unit * 5000 + "The end."
    assert squeezed("".join(shown(text))).endswith("Theend.")


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("A\n\n```py\nx = 1\n\n\ty\n```\n~~~\nz\n", ["x = 1\n\n\ty\n", "z\n"]),
        ("1. Run:\n   ```sh\n   if a\n     b\n   ```", ["if a\n  b\n"]),
        ("> ```\n> a > b\n> ```", ["a > b\n"]),
        ("A\n\n    x\n\n      y\n\nB\n\n\tz", ["x\n\n  y\n", "z\n"]),
        ("- A\n\n    more of the item", []),
    ],
)
def test_code_blocks(text, codes):
    assert code_blocks(text) == codes


def test_a_script_without_a_fence_is_copied_with_its_indentation():
    script = "#!/usr/bin/env python3\n\nif True:\n    print(1)\n"
    assert code_blocks(f"Here it is:\n{script}") == [script]
