import pytest

from eagle_tui.errors import EagleError
from eagle_tui.models.equivalents import equivalent_repo
from eagle_tui.models.listing import list_models
from eagle_tui.models.reference import parse_reference
from gguf_bridge.errors import BridgeError
from tests.support.asking import ask
from tests.support.ollama import ollama_model
from tests.support.piloting import running
from tests.support.tiny_models import VOCABULARY

VISION = {"more_tensors": ["v.blk.0.attn_q.weight"]}


def status(name):
    return next(row.status for row in list_models() if row.name == name)


@pytest.mark.parametrize(
    ("name", "architecture", "options", "repo"),
    [
        ("gemma3:12b", "gemma3", VISION, "unsloth/gemma-3-12b-it-GGUF"),
        ("gemma3:1b", "gemma3", {"keys": {"rope.local.freq_base": 1e4}}, "gemma-3-1b-it-GGUF"),
        ("gemma4:latest", "gemma4", VISION, "gemma-4-E4B-it-GGUF"),
        ("gpt-oss:20b", "gptoss", {}, "gpt-oss-20b-GGUF"),
        ("qwen3.5:35b-a3b-q8_0", "qwen35", {"more_tensors": ["blk.0.ssm_dt"]}, "35B-A3B-GGUF"),
        ("lfm2.5-thinking:1.2b", "lfm2", {"more_tensors": ["output_norm.weight"]}, "1.2B-Thinking"),
    ],
)
def test_a_file_in_ollamas_own_form_is_marked_and_its_equivalent_named(
    open_runtime, name, architecture, options, repo
):
    path = ollama_model(name, architecture, **options)
    assert status(name).startswith("only Ollama loads it; use ")
    assert repo in status(name)
    with pytest.raises(EagleError, match=f"Only Ollama loads.*{repo}"):
        parse_reference(name)
    with pytest.raises(BridgeError, match="only Ollama loads"):
        open_runtime(path)


def test_a_model_with_an_adapter_is_not_passed_off_as_its_base():
    ollama_model("gemma3:4b", layers=["adapter"])
    assert status("gemma3:4b") == "only Ollama loads it"
    with pytest.raises(EagleError, match="LoRA adapter"):
        parse_reference("gemma3:4b")


def test_an_unknown_size_gets_no_made_up_repository():
    assert equivalent_repo("gemma3:99b") is equivalent_repo("mine:latest") is None


def test_a_template_in_the_manifest_alone_is_guessed_or_asked_for(open_runtime):
    path = ollama_model("known:1b", template=None, layers=["template"])
    ollama_model("odd:1b", template=None, vocabulary=[*VOCABULARY[:3], *VOCABULARY[4:]])
    assert status("known:1b") == "in Ollama · not tested"
    assert ask(open_runtime(path), "Hi").best.confidence.eagle
    assert status("odd:1b") == "in Ollama · needs --chat-template"


async def test_the_picker_offers_the_download_and_waits_for_a_yes():
    ollama_model("gemma3:4b", "gemma3", **VISION)
    async with running(chat={"offline": True}) as chat:
        await chat.sees("only Ollama loads it")
        await chat.press("enter")
        await chat.sees("Enter downloads the same model")
        assert chat.app.focused.value == "hf:unsloth/gemma-3-4b-it-GGUF"
        await chat.press("enter")
        await chat.sees("offline")
