from eagle_tui.library.store import Library
from tests.support.piloting import running


async def test_the_words_after_the_command_act_as_in_the_shell(tmp_path):
    for name in ("my notes", "b", "c"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(f"The zeppelin is in {name}.")
    async with running(size=(200, 40)) as chat:
        await chat.press("escape")  # the library needs no model
        for words, report in [
            (f"add {tmp_path}/my notes", "1 read"),
            ("search a zeppelin", "The zeppelin is in my notes."),
            (f"Add {tmp_path}/b '{tmp_path}/c'", "2 read"),
            ("update", "3 unchanged"),
            (f"remove {tmp_path}/b", "Removed"),
            (f"add {tmp_path}/no such", "There is no file or folder"),
            (f"{tmp_path}/b", "1 read"),
            ("shelve", "/library takes add PATH"),
        ]:
            await chat.send(f"/library {words}")
            await chat.sees(report)
            await chat.press("escape")
    assert len(Library().places()) == 3
