import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.ui import markdown
from eagle_tui.ui.widgets.answer_text import AnswerText
from tests.support.piloting import running

ANSWER = """\
Roses are red,
[/] <|im_end|> <b>x</b> \x1b[2J &#27; [here](http://a.example)

```python
def f(): return "a long line that will not fit in eighty columns, and so has to wrap" + "END"
```

| a | b |
|---|---|
| [/] | 2 |

1. one
2. two
"""


async def test_a_streamed_answer_stays_text_and_ends_as_a_fresh_render(tiny_model):
    async with running(tiny_model, size=(80, 40)) as chat:
        await chat.sees("CPU")
        answer = AnswerText()
        await chat.chat.query_one("Transcript .column").mount(answer)
        chat.chat.query_one("#welcome").display = False
        for end in range(0, len(ANSWER) + 7, 7):
            answer.grow_to(ANSWER[:end])
        await chat.sees("2 two")
        streamed = chat.screen
        answer.settle_on(ANSWER)
        await chat.until(lambda: chat.screen == streamed)

        assert "[/] <|im_end|> <b>x</b> ␛[2J &#27; [here](http://a.example)" in streamed
        assert '"END"' in streamed
        lines = markdown.GrowingLines(76, dark=True)
        lines.add(ANSWER, whole=True)
        assert lines.lines[0].text.strip() == "Roses are red,"
        assert len({s.style for line in lines.lines if "def" in line.text for s in line}) > 2
        chat.app.screen._select_all_in_widget(answer)
        await chat.press("ctrl+c")
        assert "Roses are red,\n[/]" in chat.app.clipboard


@pytest.mark.parametrize(
    ("head", "part"),
    [
        ("", "w{} "),
        ("```c\n", "w{};\n"),
        ("", "- w{}\n"),
        ("", "w{}\n\n"),
        ("|a|\n|-|\n", "|w{}|\n"),
    ],
)
def test_a_long_block_loses_no_word_and_only_its_end_is_drawn_again(head, part):
    lines = markdown.GrowingLines(60, dark=True)
    text = head + "".join(map(part.format, range(700)))
    for start in range(0, len(text), 37):
        lines.add(text[start : start + 37])
        assert len(lines._open_text) < 1300
    drawn = " ".join(line.text for line in lines.lines).replace(";", " ").split()
    assert [word for word in drawn if word[0] == "w"] == [f"w{n}" for n in range(700)]


@given(
    st.lists(st.sampled_from([*"\n\t #>-|*`_[]<", "```", "1. ", "word", "\n\n", "|-|\n", "龜"])),
    st.integers(1, 40),
)
def test_any_markdown_draws_within_its_width(pieces, width):
    lines = markdown.GrowingLines(width, dark=False)
    for piece in pieces:
        lines.add(piece)
    assert all(line.cell_length <= width for line in lines.lines)


def test_sentences_and_code_blocks():
    text = "Dr. J. Doe was **born** in 1.5 BC. She left!\n\n- One item\n\n```py\nx = 1\n```"
    assert list(markdown.sentences(text)) == [
        "Dr. J. Doe was born in 1.5 BC.",
        "She left!",
        "One item",
    ]
    assert markdown.code_blocks(text) == ["x = 1\n"]
