from eagle_tui.library.store import Library
from tests.support.piloting import running


async def test_it_takes_the_shells_subcommands(tiny_model, tmp_path):
    (note := tmp_path / "my note.txt").write_text("The boiler is in the cellar.")
    async with running(tiny_model) as chat:
        await chat.send(f"/library add {note}")
        await chat.sees("1 read")
        await chat.press("escape")
        await chat.send("/library search boiler")
        await chat.sees("in the cellar")
        await chat.press("escape")
        await chat.send(f"/library remove {note}")
        await chat.sees("Removed")
    assert Library().places() == []
