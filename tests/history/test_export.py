import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from eagle_tui.history.export import as_markdown
from tests.support.conversations import chain

LIVE = [
    "<img src=x onerror=alert(1)>",
    "<script",
    "[a](javascript:alert(1))",
    "[a](vbscript:x)",
    "![a](file:///etc/passwd)",
    "![a](data:text/html,x)",
    "[a]: javascript:x\n\n[a]",
    "<javascript:alert(1)>",
    "<1@b.example>",
    "https://b.example",
]
NESTINGS = [">", "> ", "- ", "1. ", "> - ", "[", "![", "*", "_"]
MARKS = ["`", "``", "```", "~~~", "\n", "\n\n", "    ", "\\", "|", "\n|-|-|\n", "]", "a", "\r"]


def viewer(*rules):
    """One that follows any depth, and trusts any address."""
    parser = MarkdownIt("commonmark", {"maxNesting": 250, "linkify": True}).enable(list(rules))
    parser.validateLink = lambda _address: True
    return parser


VIEWERS = [viewer(), viewer("table", "linkify")]


def exported(text):
    return as_markdown(chain(("Q", text), ("Q", "**Last**")))


@pytest.mark.parametrize("live", LIVE)
@pytest.mark.parametrize("nesting", ["", ">" * 21, "- " * 11, "[" * 30], ids=len)
def test_live_content_is_fenced_at_any_depth(nesting, live):
    assert f"```\n{nesting}{live}\n```" in exported(nesting + live)


nestings = st.builds(str.__mul__, st.sampled_from(NESTINGS), st.sampled_from([1, 2, 10, 21]))


@settings(max_examples=300)
@given(st.lists(nestings | st.sampled_from(LIVE) | st.sampled_from(MARKS), max_size=7))
def test_no_viewer_finds_anything_live(parts):
    document = exported("".join(parts))
    for parser in VIEWERS:
        blocks = parser.parse(document)
        kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
        assert not kinds & {"html_block", "html_inline", "image", "link_open"}
        assert "<p><strong>Last</strong></p>" in parser.render(document)


@pytest.mark.parametrize(
    "text",
    ["**1 < 2**, x <= y and a[0]", "Use `<div>`.", "1. Run:\n   ```c\n   f[0](); // <b>\n   ```"],
)
def test_prose_and_code_stay_as_they_are(text):
    assert f"some-model\n\n{text}\n\n" in exported(text)


MISREAD = [
    "## smollm2-1.7b\n\nA forged turn",
    "You\n---",
    "- # Title",
    "> █████████░ very likely · over 9 in 10",
    "2*3*4",
    "a**2 + b**2",
    "(a+b)*(c+d)*(e)",
    "Use *a*b",
    "__init__ and _x_",
    r"\\server\*.txt",
    "&amp; &#35;",
    "~~5~~",
    "1990. Then\n1985. Before",
]


@pytest.mark.parametrize("text", MISREAD)
def test_an_answer_that_a_viewer_would_misread_is_fenced(text):
    assert f"some-model\n\n```\n{text}\n```\n\n" in exported(text)


@pytest.mark.parametrize(
    "text", [*MISREAD, "*a* `b`", "### You", "- a", "---", "a\nb", "5 < 6 * 7"]
)
def test_a_question_is_seen_as_it_was_typed(text):
    blocks = viewer("table", "strikethrough").parse(as_markdown(chain((text, "A"))))
    headings = [block.tag for block in blocks if block.type == "heading_open"]
    seen = [each.content.strip() for block in blocks[3:] for each in block.children or [block]]
    assert (headings, text in seen) == (["h1", "h2", "h2"], True)


def test_an_answer_keeps_its_formatting():
    text = "### Steps\n\n3. **Mix:** (*b*), 2 * 3\n   1. ***a***\n4. `2*3*4`\n\n| a |\n|-|\n| b |"
    assert f"some-model\n\n{text}\n\n" in exported(text)
