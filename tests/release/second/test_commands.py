"""Scripts written against the commands, flags, settings and JSON that the second release added."""

import re
import shutil
from importlib import metadata

import pytest

from tests.release.matching import Each, OneOf, check
from tests.release.second import shapes
from tests.release.second.stored import FIXTURES, NOTED, furnish, furnish_library
from tests.release.stored import KNOWN, json_of, succeed

LOOKING = "--look-up --mark-facts --no-mark-facts"
# What each command's help must name.
HELP = {
    "": f"{LOOKING} gpu library",
    "ask": f"{LOOKING} -f --file --save -c --continue",
    "calibrate": "--quick",
    "eval": "--look-up --no-self-rating",
    "gpu": "--build vulkan cu124 cu130 rocm72 hip-radeon metal --even-if-slower --remove -m "
    "--model --preset --offline --no-offline --window --threads --gpu-layers --chat-template "
    "--system",
}
SETTINGS = """
version = 1
mark_facts = "off"
look_up = "always"

[keys]
facts = "ctrl+alt+a"
look_up = "ctrl+alt+b"
sources = "ctrl+alt+c"
export = "ctrl+alt+d"
raw_text = "ctrl+alt+e"
library = "ctrl+alt+f"
gpu = "ctrl+alt+g"
"""
BRIEF = ["--temperature", 0, "--max-tokens", 20]


@pytest.mark.parametrize("command", HELP)
def test_the_help_names_every_command_and_flag(command):
    words = re.findall(r"[\w-]+", succeed(*command.split(), "--help").stdout)
    assert set(HELP[command].split()) <= set(words)


def test_ask_looks_up_under_the_new_settings(home, smollm):
    documents = furnish_library(furnish(home, weights=smollm()))
    (home / "settings.toml").write_text(SETTINGS)
    reply = json_of("ask", NOTED, *BRIEF)
    source = shapes.SOURCE | {"path": str(documents / "notes/boiler.md")}
    check(reply, shapes.REPLY | {"sources": Each(source), "other": shapes.CANDIDATE})


def test_ask_attaches_saves_and_goes_on(home, smollm, tmp_path):
    furnish(home, weights=smollm())
    (note := tmp_path / "note.txt").write_text("An invented note. The cat is called Marzipan.")
    flags = [*BRIEF, "--no-mark-facts", "--look-up", "never"]
    first = json_of("ask", "What is the cat called?", "-f", note, "--save", *flags)
    second = json_of("ask", KNOWN, "-c", *flags)
    guided = {"reason_code": "no_profile", "rough_guide": OneOf("steady", "wavering", "shaky")}
    check(second, shapes.REPLY | {"sources": []})
    check(second["confidence"], guided | {"facts": Each(shapes.FACT)})

    messages = [
        {"role": "user", "attachments": [{"name": "note.txt", "text": note.read_text()}]},
        {"role": "assistant", "text": first["answer"], "fact_marks": [], "sources": []},
        {"role": "user", "text": KNOWN},
        {"role": "assistant", "text": second["answer"], "confidence": second["confidence"]},
    ]
    check(json_of("history", "export", "last")["messages"], messages)


def test_the_chosen_gpu_build_is_used_until_it_is_removed(home):
    """A choice holds for one version of llama.cpp. The installed libraries stand in for a GPU's."""
    installed = metadata.distribution("llama-cpp-python")
    builds = home / "builds" / installed.version
    libraries = builds / "vulkan/llama_cpp/lib"
    shutil.copytree(installed.locate_file("llama_cpp/lib"), libraries, symlinks=True)
    shutil.copy(FIXTURES / "home/builds/0.3.38/choice.json", builds)
    (home / "settings.toml").write_text(SETTINGS)  # whose keys the doctor checks too
    assert str(libraries) in succeed("doctor").stdout
    succeed("gpu", "--remove")
    assert not libraries.exists()
