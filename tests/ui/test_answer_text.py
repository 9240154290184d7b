from textual.app import App
from textual.geometry import Offset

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
        await chat.sees("2. two")
        streamed = chat.screen
        answer.settle_on(ANSWER)
        await chat.until(lambda: chat.screen == streamed)

        assert "[/] <|im_end|> <b>x</b> ␛[2J &#27; [here](http://a.example)" in streamed
        assert '"END"' in streamed
        chat.app.screen._select_all_in_widget(answer)
        await chat.press("ctrl+c")
        assert "Roses are red,\n[/]" in chat.app.clipboard


class Alone(App):
    CSS = "AnswerText { height: auto; padding: 0 2; }"

    def compose(self):
        self.answer = AnswerText()
        yield self.answer

    @property
    def lines(self):
        lines = [strip.text.rstrip() for strip in self.screen._compositor.render_strips()]
        return "\n".join(line[2:] for line in lines).rstrip().split("\n")


async def test_the_raw_view_comes_and_goes_while_the_answer_streams():
    async with (app := Alone()).run_test(size=(30, 10)) as pilot:
        app.answer.grow_to("## Tea\n**Hot")
        app.answer.show_raw(True)
        await pilot.pause()
        app.answer.grow_to("## Tea\n**Hot** water\n```\nx")
        await pilot.pause()
        assert app.lines == ["## Tea", "**Hot** water", "```", "x"]
        app.answer.show_raw(False)
        await pilot.pause()
        assert app.lines == ["Tea", "Hot water", "", "  x"]


async def test_the_map_follows_the_width_and_the_view():
    text = "Born\r\nin **Ulm** in 1879."
    year = text.index("1879")
    async with (app := Alone()).run_test() as pilot:
        app.answer.settle_on(text)
        for width, raw, place in [(40, False, (10, 1)), (40, True, (14, 1)), (14, False, (0, 2))]:
            app.answer.show_raw(raw)
            for each in (1, 2, 3, 4, 5, width):
                await pilot.resize_terminal(each, 24)
            await pilot.pause()
            assert app.lines[place[1]][place[0] :] == "1879."
            assert app.answer.offset_at(Offset(*place)) == year
            assert ("*" in "".join(app.lines)) == raw
