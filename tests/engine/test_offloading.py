"""The engine on a device whose memory the tap cannot simply read."""

import os
import platform
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import LoadRequest
from eagle_tui.errors import ChildDiedError, EagleError
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.child import Child
from eagle_tui.system.jobs import Job
from gguf_bridge import loading
from gguf_bridge.devices import Gpu, gpus
from gguf_bridge.gguf_file import GGUFFile
from tests.support.asking import given, judged, request, score
from tests.support.remote_gpu import LIBRARY, remote_gpu

PARIS = given()
SETTINGS = EngineSettings(window=1024, threads=1, max_candidates=3)


@pytest.fixture
def server(tmp_path, monkeypatch):
    if LIBRARY is None:
        pytest.skip("this llama.cpp was built without its RPC backend")
    with remote_gpu(tmp_path) as process:
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        yield process


@pytest.fixture
def cpu(open_runtime, smollm):
    return open_runtime(smollm("f16"), gpu_layers=0)


def assert_agrees_with_the_cpu(engine, cpu, within=0.05):
    assert cpu.info.backend == "CPU"
    expected = score(cpu)
    found = judged(engine.run(PARIS, Job())).best
    assert np.abs(np.subtract(found.trace.layer_logits, expected.trace.layer_logits)).max() < 0.3
    assert found.confidence.eagle.score == pytest.approx(
        expected.confidence.eagle.score, abs=within
    )


@pytest.mark.parametrize(("asked", "offloaded"), [(None, 31), (12, 12)])
def test_offloaded_layers_give_the_cpus_scores(server, smollm, cpu, asked, offloaded):
    with closing(Engine(smollm("f16"), replace(SETTINGS, gpu_layers=asked))) as engine:
        info = engine.load(Job())
        assert (info.backend, info.gpu_layers, info.warnings) == ("RPC", offloaded, ())
        assert ("12 of 31 layers, and CPU" in info.placement) == bool(asked)
        assert server.memory_info().rss > offloaded * 7e6
        assert_agrees_with_the_cpu(engine, cpu)
        reply = judged(engine.run(request(PARIS.question.content, count=3, temperature=0.1), Job()))
        assert all("Paris" in each.answer and each.confidence.eagle for each in reply.candidates)


def test_a_real_gpu_gives_the_cpus_scores(smollm, cpu):
    if not gpus():
        pytest.skip("needs a GPU, and a build of llama.cpp for it")
    with closing(Engine(smollm("f16"), SETTINGS)) as engine:
        assert engine.load(Job()).gpu_layers
        # Unlike the RPC backend, a GPU has kernels of its own, which round otherwise.
        assert_agrees_with_the_cpu(engine, cpu, within=0.2)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's memory")
def test_a_device_with_less_memory_than_it_reports_gets_fewer_layers(server, smollm):
    limit = server.memory_info().vms + 260 * 10**6  # the weights alone are 270 MB
    server.rlimit(psutil.RLIMIT_AS, (limit, limit))
    with closing(Engine(smollm("f16"), SETTINGS)) as engine:
        info = engine.load(Job())
        assert 0 < info.gpu_layers < 31
        assert f"{info.gpu_layers} of 31 layers fit on the GPU" in info.warnings[0]
        assert judged(engine.run(PARIS, Job())).best.confidence.eagle


def test_a_driver_that_aborts_while_loading_gets_fewer_layers(server, smollm, tmp_path):
    with (tmp_path / "sitecustomize.py").open("a") as site:
        site.write(
            "import os\nfrom gguf_bridge.native import llama\n"
            "real = llama.llama_model_load_from_file\n"
            "llama.llama_model_load_from_file = "
            "lambda path, params: os.abort() if params.n_gpu_layers > 20 else real(path, params)\n"
        )
    with closing(Engine(smollm(), SETTINGS)) as engine:
        info = engine.load(Job())
        assert info.gpu_layers == 15
        assert "with 31 layers on the GPU; now 15 are" in info.warnings[0]
        assert judged(engine.run(PARIS, Job())).best.confidence.eagle


def failing_decodes(folder, condition, failure="-3"):
    """As Metal does: it loads with a warning, and from one decode on fails for good."""
    with (folder / "sitecustomize.py").open("a") as site:
        site.write(
            "from gguf_bridge.native import llama\n"
            "def throw(text): raise OSError(text)\n"
            "load, decode, seen = llama.llama_model_load_from_file, llama.llama_decode, []\n"
            "llama.llama_model_load_from_file = "
            "lambda path, params: seen.append(params.n_gpu_layers) or load(path, params)\n"
            "llama.llama_decode = lambda *both: "
            f"seen.append(0) or ({failure} if seen[0] > 20 and {condition} else decode(*both))\n"
        )


def test_a_decode_that_fails_at_load_gets_fewer_layers(server, smollm, tmp_path):
    failing_decodes(tmp_path, "True")
    with closing(Engine(smollm(), SETTINGS)) as engine:
        info = engine.load(Job())
        assert info.gpu_layers == 15
        assert "could not run the model" in info.warnings[0]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("-3", "could not run the model"),  # Metal
        ("os.abort()", "stopped"),  # CUDA, and Vulkan's uncaught exception
        ("throw('[WinError -529697949] Windows Error 0xe06d7363')", "0xe06d7363"),  # on Windows
    ],
)
def test_any_later_crash_restarts_the_engine_with_fewer_layers(
    server, smollm, tmp_path, failure, cause
):
    failing_decodes(tmp_path, "len(seen) > 2", failure)
    with closing(Engine(smollm(), SETTINGS)) as engine:
        assert engine.load(Job()).gpu_layers == 31
        with pytest.raises(ChildDiedError, match=f"{cause}.*--gpu-layers 15"):
            engine.run(PARIS, Job())
        assert judged(engine.run(PARIS, Job())).best.confidence.eagle
        assert engine.load(Job()).gpu_layers == 15


def test_an_illegal_instruction_is_not_blamed_on_the_gpu(server, smollm, tmp_path):
    failing_decodes(tmp_path, "True", "throw('[WinError -1073741795] Windows Error 0xc000001d')")
    with (
        closing(Engine(smollm(), SETTINGS)) as engine,
        pytest.raises(EagleError, match="made for another processor"),
    ):
        engine.load(Job())


def test_the_engine_ends_without_running_destructors(tiny_model, tmp_path, monkeypatch):
    """Metal's aborts if a model is loaded, as it is when its template is then refused."""
    ran = tmp_path / "ran"
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, sys\n"
        f"if 'eagle_tui.engine.worker' in sys.orig_argv: atexit.register(open, {str(ran)!r}, 'w')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with closing(Child("eagle_tui.engine.worker", "The engine")) as child:
        with pytest.raises(EagleError, match="template"):
            child.call(LoadRequest(tiny_model, replace(SETTINGS, chat_template="{% if %}")), Job())
        with pytest.raises(ChildDiedError, match="exit code 0"):
            child.call(PARIS, Job())
    assert not ran.exists()


@pytest.mark.parametrize(
    ("machine", "asked", "uses_gpu"),
    [("arm64", None, True), ("x86_64", None, False), ("x86_64", 2, True)],
)
def test_an_intel_mac_gets_no_layers_unless_they_are_asked_for(
    tiny_model, monkeypatch, machine, asked, uses_gpu
):
    monkeypatch.setattr(
        "gguf_bridge.host.sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"})
    )
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(loading, "gpus", lambda: [Gpu("Metal", "A stand-in", 10**10, True)])
    monkeypatch.setattr(loading, "_open", lambda *_: None)
    tried = []
    notices = loading.load(GGUFFile(tiny_model), 256, asked, None, 1, tried.append).notices
    assert bool(tried[0]) == uses_gpu
    assert ["Intel Mac" in each for each in notices] == [True] * bool(asked)
