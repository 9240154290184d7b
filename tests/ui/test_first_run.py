import subprocess
import sys

from eagle_tui.models import store
from tests.support.piloting import running

NAME = "owner/repo/tiny.gguf"


async def test_from_an_empty_home_to_an_answer(hub, tiny_model):
    hub.files[NAME] = tiny_model.read_bytes() + bytes(3 << 20)
    hub.serve_up_to, hub.stall = 2 << 20, True
    async with running() as chat:
        await chat.sees("granite3.3-2b:q4_k_m 1.5 GB from a 5.1 GB download")
        assert "recommended" in chat.screen
        assert hub.requests == []

        await chat.press("enter")
        await chat.sees("HTTP 404")
        await chat.send(NAME)
        await chat.sees(f"Downloading {NAME}: 2 MB of 4 MB")
        await chat.press("escape")
        await chat.sees("Stopped.")

        hub.serve_up_to, hub.stall = None, False
        await chat.press("enter")
        await chat.sees("E A G L E")
        await chat.ask("Hi")
        assert "self-rating" in chat.screen
    assert store.default_model().name == NAME


async def test_a_bad_file_leads_back_to_the_picker_and_nothing_is_lost(tiny_model, tmp_path):
    bad = tmp_path / "[bad].gguf"
    bad.write_text("not a model")
    async with running(tiny_model, size=(200, 60)) as chat:
        await chat.ask("Hi")
        await chat.paste("my draft")
        await chat.press("ctrl+o")
        await chat.send(str(bad))
        await chat.sees("is not a GGUF file")
        await chat.press("escape", "enter")
        await chat.sees("Choose a model first")
        await chat.press("ctrl+o")
        await chat.send(f"'{tiny_model}'")
        await chat.sees("CPU")
        await chat.press("enter")
        await chat.idle()
        assert [turn.question for turn in chat.turns] == ["Hi", "my draft"]
        assert chat.shown[1].confidence.eagle


async def test_typed_text_never_chooses_a_row(hub, tiny_model, monkeypatch):
    monkeypatch.chdir(tiny_model.parent)
    async with running(size=(200, 60)) as chat:
        await chat.sees("recommended")
        await chat.press(*"tiny", "enter")
        await chat.sees("There is no model file")
        await chat.press(*".gguf", "enter")
        await chat.sees("tiny.gguf · CPU")
    assert hub.requests == []


def test_the_first_frame_waits_for_no_slow_library():
    script = (
        "import sys, eagle_tui.cli.main, eagle_tui.cli.chat, eagle_tui.ui.app; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "textual" in loaded.split()
    assert not {"huggingface_hub", "llama_cpp", "sklearn", "starlette"} & set(loaded.split())
