"""The engine on a device whose memory the tap cannot simply read."""

import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from eagle_tui.engine.client import Engine
from eagle_tui.errors import ChildDiedError
from eagle_tui.jobs import Job
from eagle_tui.settings.schema import EngineSettings
from gguf_bridge.devices import gpus
from tests.support.asking import given, judged, request, score
from tests.support.remote_gpu import LIBRARY, remote_gpu

PARIS = given()
SETTINGS = EngineSettings(window=1024, threads=1, max_candidates=3)


@pytest.fixture
def server(tmp_path, monkeypatch):
    if LIBRARY is None:
        pytest.skip("this llama.cpp was built without its RPC backend")
    with remote_gpu(tmp_path) as process:
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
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


def failing_decodes(folder, condition):
    """As Metal does: it loads with a warning, and from one decode on fails for good."""
    with (folder / "sitecustomize.py").open("a") as site:
        site.write(
            "from gguf_bridge.native import llama\n"
            "load, decode, seen = llama.llama_model_load_from_file, llama.llama_decode, []\n"
            "llama.llama_model_load_from_file = "
            "lambda path, params: seen.append(params.n_gpu_layers) or load(path, params)\n"
            "llama.llama_decode = lambda *both: "
            f"seen.append(0) or (-3 if seen[0] > 20 and {condition} else decode(*both))\n"
        )


def test_a_decode_that_fails_at_load_gets_fewer_layers(server, smollm, tmp_path):
    failing_decodes(tmp_path, "True")
    with closing(Engine(smollm(), SETTINGS)) as engine:
        info = engine.load(Job())
        assert info.gpu_layers == 15
        assert "could not run the model" in info.warnings[0]


def test_a_decode_that_fails_later_restarts_the_engine_with_fewer_layers(server, smollm, tmp_path):
    failing_decodes(tmp_path, "len(seen) > 2")
    with closing(Engine(smollm(), SETTINGS)) as engine:
        assert engine.load(Job()).gpu_layers == 31
        with pytest.raises(ChildDiedError, match="could not run the model"):
            engine.run(PARIS, Job())
        assert judged(engine.run(PARIS, Job())).best.confidence.eagle
        assert engine.load(Job()).gpu_layers == 15
