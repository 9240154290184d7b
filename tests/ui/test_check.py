from tests.support.piloting import running


async def test_a_text_is_checked_against_a_file_and_another_can_be_pasted(tiny_model, tmp_path):
    (path := tmp_path / "lease.txt").write_text("An invented lease. The rent is $1450.00.")
    async with running(tiny_model) as chat:
        await chat.send(f"/check @{path} The [b]rent[/b] is $1,540.")
        await chat.sees("✗ $1,540: the source has $1450.00 there")
        await chat.sees("The [b]rent[/b] is")
        await chat.paste("It was signed by Ada Quill.")
        await chat.sees("? Ada Quill: not found in the source")
        assert chat.turns == []
