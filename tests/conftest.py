"""Real weights are downloaded once into the user's cache; every test gets an empty EAGLE_HOME."""

import os
import pickle
import shutil
import signal
import sys
from contextlib import closing, nullcontext
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock
from hypothesis import settings
from platformdirs import user_cache_path

from eagle_tui.engine.protocol import LoadRequest
from eagle_tui.engine.worker.runtime import Runtime
from eagle_tui.helpers.client import helpers
from eagle_tui.models.helper_files import helpers_folder
from eagle_tui.models.pull import ensure_helpers, ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.settings.schema import EngineSettings
from eagle_tui.system.jobs import Job
from gguf_bridge.host import default_threads
from tests.support import forking
from tests.support.hub import StandInHub
from tests.support.quiz import QUIZ_TOKENS, unpack_prompts_read, write_quiz
from tests.support.shell import eagle
from tests.support.tiny_models import write_tiny_model

MODEL_CACHE = user_cache_path("eagle-tui-tests")
# The shared calibration starts at once, beside long tests that do not wait for it.
FIRST = (
    "tests/cli/test_calibrate.py",
    "tests/release/",
    "tests/engine/",
    "tests/calibration/",
    "tests/ui/",
)
# They are marked here, since their files never change.
SLOW_RELEASE_TESTS = {
    "tests/release/test_stored_runs.py::test_a_stopped_calibration_goes_on_where_it_was"
}

# A background job ignores Ctrl-C, and nohup a hang-up. The commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-forks", action="store_true", help="start every process afresh")


def pytest_xdist_auto_num_workers(config):
    """Twice the cores, since many tests wait. Only Linux limits their threads."""
    only_files = not any(Path(name).is_dir() for name in config.args)
    return 0 if only_files or sys.platform != "linux" else min(2 * default_threads(), 8)


def pytest_configure(config):
    if config.getoption("numprocesses"):  # llama.cpp crawls when its threads outnumber free cores
        os.environ.update(OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def turn(item):
        return next(
            (n for n, start in enumerate(FIRST) if item.nodeid.startswith(start)), len(FIRST)
        )

    items.sort(key=turn)
    for item in items:
        if item.nodeid in SLOW_RELEASE_TESTS:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def forks(request):
    wanted = sys.platform == "linux" and not request.config.getoption("--no-forks")
    with forking.forking() if wanted else nullcontext():
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EAGLE_HOME", str(tmp_path / "home"))
    # Other programs' models on this machine must stay out of the tests.
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")
    for variable in ("OLLAMA_MODELS", "LLAMA_CACHE", "HF_HUB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setattr("eagle_tui.gpu.detection._DEVICES", tmp_path / "drm")
    monkeypatch.setattr("eagle_tui.gpu.detection._NVIDIA_DEVICES", tmp_path / "nvidia")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def smollm():
    """The path of SmolLM2-135M at a quantization."""

    @cache
    def path(quantization="q8_0"):
        with (
            FileLock(MODEL_CACHE / "lock"),
            mock.patch.dict(os.environ, EAGLE_HOME=str(MODEL_CACHE)),
        ):
            # F16 first: the others are made from it without another download.
            for name in ("f16", quantization):
                model = ensure_model(parse_reference(f"smollm2-135m:{name}"), Job(), offline=False)
        return model.path

    return path


@pytest.fixture(scope="session")
def helpers_once():
    """The folder of the real helpers."""
    with (
        FileLock(MODEL_CACHE / "helpers.lock"),
        mock.patch.dict(os.environ, EAGLE_HOME=str(MODEL_CACHE)),
    ):
        ensure_helpers(Job())
        return helpers_folder()


@pytest.fixture
def with_helpers(helpers_once, home):
    """This test's home holds the real helpers. Returns the handle on them."""
    helpers_folder().mkdir(parents=True)
    for folder in helpers_once.iterdir():  # links, so that tests share what has been loaded
        (helpers_folder() / folder.name).symlink_to(folder)
    return helpers()


@pytest.fixture(scope="session")
def calibrated_once(smollm, tmp_path_factory, worker_id):
    """The home, the question file and the output of one real calibration, for all workers."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "calibrated"
    quiz, output = folder / "quiz.csv", folder / "output.pickle"
    with FileLock(folder / "lock"), mock.patch.dict(os.environ, EAGLE_HOME=str(folder / "home")):
        if not output.exists():
            unpack_prompts_read(folder / "home")
            os.environ.pop(forking.ADDRESS, None)  # so that its fit is another Python's
            done = eagle("calibrate", write_quiz(quiz), "-m", smollm(), "--max-tokens", QUIZ_TOKENS)
            output.write_bytes(pickle.dumps(done))
    done = pickle.loads(output.read_bytes())
    assert done.returncode == 0, done.stderr
    return folder / "home", quiz, done


@pytest.fixture
def calibrated(calibrated_once, home):
    """This test's home holds that calibration. Returns its question file."""
    shutil.copytree(calibrated_once[0], home, dirs_exist_ok=True)
    return calibrated_once[1]


@pytest.fixture
def open_runtime():
    """Loads a model in this process, where a test can look inside the engine."""
    runtimes = []

    def load(path, **options):
        options = {"window": 1024, "max_candidates": 5} | options
        runtimes.append(Runtime(LoadRequest(path, EngineSettings(**options)), Job()))
        return runtimes[-1]

    yield load
    for runtime in runtimes:
        runtime.close()


@pytest.fixture
def runtime(open_runtime, smollm):
    return open_runtime(smollm())


@pytest.fixture
def tiny_model(tmp_path):
    return write_tiny_model(tmp_path / "tiny.gguf")


@pytest.fixture
def hub(monkeypatch):
    with closing(StandInHub()) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
