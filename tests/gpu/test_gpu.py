"""Switching builds, with a stand-in index on loopback. Its wheel has the installed libraries."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from types import SimpleNamespace

import pytest
from packaging.tags import sys_tags

from eagle_tui.engine.builds import builds_folder, chosen_build, chosen_libraries, is_settled
from eagle_tui.engine.probe import probe_build
from eagle_tui.errors import EagleError
from eagle_tui.gpu import detection, switching
from eagle_tui.gpu.wheels import fetch_build
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.install import VERSION
from eagle_tui.system.jobs import Job
from gguf_bridge.native import llama
from tests.support.piloting import running
from tests.support.remote_gpu import LIBRARY, remote_gpu
from tests.support.shell import eagle

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /sys, or builds ELF files")
PLATFORM = next(sys_tags()).platform


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@cache
def real_wheel():
    libraries = (path for path in llama._base_path.iterdir() if path.is_file())
    return zipped({f"llama_cpp/lib/{path.name}": path.read_bytes() for path in libraries})


@pytest.fixture
def offer(hub, monkeypatch):
    monkeypatch.setenv("EAGLE_WHEELS", f"{hub.url}/whl")

    def publish(wheel, version=VERSION, platform=PLATFORM, fragment=None, build="vulkan"):
        name = f"llama_cpp_python-{version}-py3-none-{platform}.whl"
        fragment = f"#sha256={hashlib.sha256(wheel).hexdigest()}" if fragment is None else fragment
        page = f'<a href="notes.txt">x</a><a href="../../../{build}/{name}{fragment}">wheel</a>'
        hub.files |= {f"whl/{build}/llama-cpp-python/": page.encode(), f"{build}/{name}": wheel}

    return publish


@pytest.fixture
def device(tmp_path, monkeypatch):
    """Only the downloaded build sees it."""
    if LIBRARY is None:
        pytest.skip("this llama.cpp was built without its RPC backend")
    with remote_gpu(tmp_path, only_if="'LLAMA_CPP_LIB_PATH' in os.environ"):
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        yield


def plug_in(tmp_path, *vendors):
    for number, vendor in enumerate(vendors):
        (folder := tmp_path / f"drm/renderD{number}/device").mkdir(parents=True)
        (folder / "vendor").write_text(f"{vendor}\n")


@linux_only
def test_a_card_without_a_display_device_is_found(tmp_path):
    (tmp_path / "nvidia/0000:01:00.0").mkdir(parents=True)
    assert detection.find_gpu().description == "an NVIDIA GPU"


@linux_only
def test_the_build_suits_the_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_PATH", str(tmp_path))
    assert detection.find_gpu() is None
    plug_in(tmp_path, "0x8086", "0x10de", "0x1af4")
    assert detection.find_gpu() == ("an NVIDIA GPU", "vulkan")
    (tmp_path / "lib64").mkdir()
    (tmp_path / "lib64/libcudart.so.12").touch()
    assert detection.find_gpu().builds == ("cu124", "vulkan")
    (tmp_path / "bin/x64").mkdir(parents=True)
    (tmp_path / "bin/x64/cudart64_13.dll").touch()
    assert detection.find_gpu().builds == ("cu130", "vulkan")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fragment": "#sha256=" + "0" * 64}, "checksum is wrong"),
        ({"fragment": ""}, "no checksum"),
        ({"version": "0.3.39"}, "has no vulkan build"),
        ({"platform": "aix_1"}, "has no vulkan build"),
        ({"wheel": b"not a zip"}, "no wheel"),
        ({"wheel": zipped({"README": b"x"})}, "no libraries"),
    ],
)
def test_a_wheel_that_cannot_be_trusted_is_not_unpacked(offer, tmp_path, options, cause):
    offer(**{"wheel": zipped({"llama_cpp/lib/libllama.so": b"x"})} | options)
    (folder := tmp_path / "build").mkdir()
    with pytest.raises(EagleError, match=cause):
        fetch_build("vulkan", folder, Job())
    assert list(folder.iterdir()) == []


def test_only_libraries_are_unpacked(offer, tmp_path):
    names = ["llama_cpp/lib/libllama.so", "llama_cpp/lib/../../../out", "llama_cpp/__init__.py"]
    offer(zipped(dict.fromkeys(names, b"x")))
    (folder := tmp_path / "build").mkdir()
    fetch_build("vulkan", folder, Job())
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["libllama.so"]


@pytest.mark.parametrize(
    ("wheel", "cause"),
    [
        (lambda: zipped({"llama_cpp/lib/libllama.so": b"x"}), "it failed"),
        (real_wheel, "nothing on a GPU"),
    ],
)
def test_a_build_that_is_no_use_is_not_kept(offer, tiny_model, wheel, cause):
    offer(wheel())
    done = eagle("gpu", "--build", "vulkan", "-m", tiny_model)
    assert (done.returncode, cause in done.stdout) == (1, True)
    assert [path.name for path in builds_folder().iterdir()] == ["choice.json"]


def test_a_kept_build_is_used_until_it_breaks_or_is_removed(offer, device, smollm):
    def ask():
        return eagle("ask", "Hi", "-m", smollm(), "--json", "--max-tokens", 3)

    offer(real_wheel())
    done = eagle("gpu", "--build", "vulkan", "-m", smollm(), "--even-if-slower")
    assert "Eagle now uses the vulkan build" in done.stdout
    assert "RPC" in ask().stdout
    for library in chosen_libraries().glob("*llama*"):
        library.write_text("damaged")
    broken = ask()
    assert json.loads(broken.stdout)["answer"]
    assert "The GPU build failed" in broken.stderr
    assert eagle("gpu", "--remove").returncode == 0
    assert (chosen_build(), "GPU build" in ask().stderr) == (None, False)


BROKEN = zipped({"llama_cpp/lib/libllama.so": b"x"})


@pytest.mark.parametrize(
    ("cuda", "cause"), [(BROKEN, "is not kept"), (None, "Cannot get")], ids=["broken", "absent"]
)
def test_vulkan_is_tried_after_cuda(offer, device, tiny_model, cuda, cause):
    offer(real_wheel())
    if cuda:
        offer(cuda, build="cu130")
    outcome = switching.try_builds(
        ("cu130", "vulkan"), tiny_model, EngineSettings(), Job(), even_if_slower=True
    )
    first, second = outcome.reason.splitlines()
    assert cause in first
    assert "Eagle now uses the vulkan build" in second
    assert chosen_build() == "vulkan"


def test_a_failed_cuda_build_does_not_end_the_offer(offer, tiny_model):
    offer(BROKEN, build="cu124")
    outcome = switching.try_builds(("cu124",), tiny_model, EngineSettings(), Job())
    assert outcome.reason.endswith("eagle gpu --build vulkan")
    with pytest.raises(EagleError, match=r"cu124 build is not kept.*\nCannot get the vulkan"):
        switching.try_builds(("cu124", "vulkan"), tiny_model, EngineSettings(), Job())
    assert not is_settled()


def test_a_trial_times_neither_the_first_run_nor_a_cached_prompt(monkeypatch):
    systems = []

    def run(request, _job):
        reading = 0 if request.settings.system in systems else 2
        compiling = 0 if systems else 60
        systems.append(request.settings.system)
        timing = SimpleNamespace(prompt_s=reading, answer_s=0, answer_tokens=1, score_s=compiling)
        return SimpleNamespace(timing=timing)

    monkeypatch.setattr(switching, "measure_behaviour", lambda *_: None)
    engine = SimpleNamespace(load=lambda _: None, run=run, close=lambda: None)
    assert switching._trial(engine, Job()).seconds == 2


def test_offline_makes_no_request(offer, hub, tiny_model):
    done = eagle("gpu", "--build", "vulkan", "-m", tiny_model, "--offline")
    assert (done.returncode, "--offline" in done.stderr, hub.requests) == (1, True, [])


@linux_only
async def test_the_chat_offers_it_until_it_has_been_tried(offer, hub, tiny_model, tmp_path):
    plug_in(tmp_path, "0x1002")
    offer(real_wheel())
    async with running(tiny_model) as chat:
        await chat.sees("You have an AMD GPU · Alt+G")
        assert hub.requests == []
        await chat.press("alt+g")
        await chat.sees("The vulkan build is not kept")
        assert "Alt+G" not in chat.screen


@linux_only
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_no_library_is_loaded_from_the_current_directory(tmp_path, monkeypatch):
    """An empty entry in the loader's path means the current directory."""
    source = "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }"
    for name in ("libgomp.so.1", "libggml-cuda.so"):
        build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / name]
        subprocess.run(build, input=source, text=True, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", ":")
    assert probe_build().threads
