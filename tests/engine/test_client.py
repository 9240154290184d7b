import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from packaging.version import Version

from eagle_tui.engine.builds import environment_for
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Delta
from eagle_tui.errors import CancelledError, ChildDiedError, EagleError
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import Job
from tests.support.asking import LONG_STORY, cancelling_at, judged, request
from tests.support.tiny_models import VOCABULARY, write_tiny_model

FRANCE = request("What is the capital of France?")
ENDLESS = request(LONG_STORY, max_tokens=900)


@pytest.fixture
def engine(smollm):
    with closing(Engine(smollm(), EngineSettings(window=1024))) as engine:
        yield engine


def test_a_cancel_reaches_the_child_and_does_not_touch_the_next_job(engine):
    stopped = judged(engine.run(ENDLESS, cancelling_at(Delta, 3)[0])).best
    assert stopped.finish == "cancelled"
    assert stopped.answer
    assert judged(engine.run(FRANCE, Job())).best.confidence.eagle


def test_a_cancel_while_loading_leaves_the_loading_going(engine):
    with pytest.raises(CancelledError):
        engine.run(FRANCE, Job(cancelled=lambda: True))
    pid = engine.pid
    assert "Paris" in judged(engine.run(FRANCE, Job())).best.answer
    assert engine.pid == pid


def test_overlapping_jobs_each_get_their_own_reply(engine):
    questions = [FRANCE, request("What is the capital of Italy?")] * 2
    with ThreadPoolExecutor(4) as pool:
        answers = [
            judged(reply).best.answer for reply in pool.map(engine.run, questions, [Job()] * 4)
        ]
    assert ["Paris" in answer for answer in answers] == [True, False] * 2


def test_two_threads_give_the_answer_of_one(smollm, monkeypatch):
    monkeypatch.delenv("OMP_THREAD_LIMIT", raising=False)  # which holds other tests to one
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")  # since those keep the cores busy

    def answer(threads):
        with closing(Engine(smollm(), EngineSettings(window=1024, threads=threads))) as engine:
            return judged(engine.run(FRANCE, Job())).best

    one, two = answer(1), answer(2)
    assert "Paris" in one.answer == two.answer
    assert one.confidence.eagle.score == pytest.approx(two.confidence.eagle.score, abs=0.05)


def gives_huge_pages_on_request():
    mode = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    library, version = platform.libc_ver()
    is_recent = library == "glibc" and Version(version) >= Version("2.35")
    return is_recent and mode.exists() and "[madvise]" in mode.read_text()


@pytest.mark.skipif(not gives_huge_pages_on_request(), reason="there is nothing to ask for")
@pytest.mark.parametrize(("theirs", "asks"), [("", True), ("glibc.malloc.hugetlb=0", False)])
def test_the_engine_asks_for_huge_pages_unless_the_user_says_not_to(monkeypatch, theirs, asks):
    monkeypatch.setenv("GLIBC_TUNABLES", theirs)
    program = "weights = bytes(2**24); print(open('/proc/self/smaps').read())"
    environment = os.environ | environment_for(None)
    areas = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert ("hg" in areas.split()) == asks


def test_a_killed_engine_is_explained_and_restarted(engine):
    killed = []

    def kill_on_first_token(event):
        if isinstance(event, Delta) and not killed:
            killed.append(psutil.Process(engine.pid).kill())

    with pytest.raises(ChildDiedError, match="The engine stopped"):
        engine.run(ENDLESS, Job(kill_on_first_token))
    assert "Paris" in judged(engine.run(FRANCE, Job())).best.answer


def test_a_native_abort_while_loading_is_a_message_naming_the_file(tmp_path):
    path = write_tiny_model(tmp_path / "m.gguf", vocabulary=[*VOCABULARY, VOCABULARY[-1]])
    with closing(Engine(path, EngineSettings())) as engine, pytest.raises(EagleError) as caught:
        engine.load(Job())
    assert f"Cannot load {path}" in str(caught.value)
    assert "GGML_ASSERT" in str(caught.value)


def test_the_engine_does_not_outlive_a_killed_parent(tiny_model):
    script = f"""
import pathlib, sys
from eagle_tui.system.jobs import Job
from eagle_tui.engine.client import Engine
from eagle_tui.settings.schema import EngineSettings
engine = Engine(pathlib.Path({str(tiny_model)!r}), EngineSettings())
engine.load(Job())
print(engine.pid, "llama_cpp" in sys.modules, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        pid, loaded_in_parent = parent.stdout.readline().split()
        child = psutil.Process(int(pid))
        parent.kill()
    assert loaded_in_parent == "False"
    _, alive = psutil.wait_procs([child], timeout=10)
    assert not alive or child.status() == psutil.STATUS_ZOMBIE


def test_a_request_that_the_engine_cannot_read_ends_it_and_does_not_hang(engine, monkeypatch):
    stranger = type("Stranger", (), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Stranger", stranger, raising=False)
    with pytest.raises(ChildDiedError, match="Stranger"):
        engine.run(stranger(), Job())
    assert "Paris" in judged(engine.run(FRANCE, Job())).best.answer


def test_a_caller_that_fails_cancels_its_request_and_keeps_the_engine(engine):
    def fail(event):
        if isinstance(event, Delta):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.run(ENDLESS, Job(fail))
    pid = engine.pid
    assert "Paris" in judged(engine.run(FRANCE, Job())).best.answer
    assert engine.pid == pid
