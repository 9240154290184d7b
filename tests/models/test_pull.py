import random
from dataclasses import replace

import pytest
from filelock import FileLock

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.models import store, worker
from eagle_tui.models.pull import DownloadProgress, ensure_model
from eagle_tui.models.reference import parse_reference
from eagle_tui.system.jobs import Job
from tests.support.asking import cancelling_at
from tests.support.shell import eagle

MIB = 1 << 20
DATA = random.Random(0).randbytes(5 * MIB)
NAME = "owner/repo/m-Q4_K_M.gguf"


@pytest.fixture(autouse=True)
def _one_file(hub):
    hub.files[NAME] = DATA


def pull(name=NAME, job=None, offline=False):
    return ensure_model(parse_reference(name), job or Job(), offline=offline)


def test_a_download_reports_progress_and_is_then_found_without_the_network(hub):
    events = []
    model = pull("owner/repo", Job(events.append))
    assert model.path.read_bytes() == DATA
    assert events[0].done < events[-1].done == events[-1].total == len(DATA)
    assert all("owner/repo" in path for _, path, _ in hub.requests)
    hub.requests.clear()
    assert {pull(name).path for name in (NAME, "owner/repo", "owner/repo:q4_k_m")} == {model.path}
    assert hub.requests == []


def test_a_stopped_download_resumes(hub):
    hub.serve_up_to, hub.stall = 3 * MIB, True
    with pytest.raises(CancelledError):
        pull(job=cancelling_at(DownloadProgress, 3)[0])
    assert store.installed_models() == []
    hub.serve_up_to, hub.stall = None, False
    assert pull().path.read_bytes() == DATA
    assert hub.ranges() == [None, f"bytes={3 * MIB}-"]


def test_dropped_connections_are_taken_up_again(hub):
    hub.drop_every = 2 * MIB
    assert pull().path.read_bytes() == DATA
    assert len(hub.ranges()) == 3


@pytest.mark.parametrize("change", ["ignores the range", "has a new file"])
def test_a_resume_starts_over_when_the_server(hub, change):
    hub.serve_up_to = 2 * MIB
    with pytest.raises(EagleError, match="resumes where it stopped"):
        pull()
    hub.serve_up_to = None
    if change == "ignores the range":
        hub.honours_range = False
    else:
        hub.files[NAME] = DATA[::-1]
    path = pull().path
    assert path.read_bytes() == hub.files[NAME]
    assert list(path.parent.iterdir()) == [path]


def test_a_damaged_download_is_never_installed(hub):
    hub.corrupt = True
    with pytest.raises(EagleError, match="checksum is wrong"):
        pull()
    assert store.installed_models() == []
    hub.corrupt = False
    assert pull().path.read_bytes() == DATA


def test_a_catalogue_file_must_have_its_pinned_checksum(hub):
    reference = parse_reference("qwen3-4b-instruct")
    hub.files[f"{reference.repo}/{reference.filename}"] = DATA
    with pytest.raises(EagleError, match="has changed"):
        pull("qwen3-4b-instruct")


def test_all_parts_of_a_split_model_are_fetched_and_removed(hub):
    for part in (1, 2):
        hub.files[f"owner/repo/big-Q8_0-0000{part}-of-00002.gguf"] = bytes([part]) * 10
    kept, split = pull(), pull("owner/repo:q8_0")
    assert (split.path.name, split.size) == ("big-Q8_0-00001-of-00002.gguf", 20)
    assert store.remove(split.reference) == 20
    assert list(kept.path.parent.iterdir()) == [kept.path]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("owner/repo/other.gguf", "HTTP 404"),
        ("owner/nothing", "HTTP 404"),
        ("owner/repo:q2_k", "one of: m-Q4_K_M.gguf"),
    ],
)
def test_a_wrong_name(name, cause):
    with pytest.raises(EagleError, match=cause):
        pull(name)


@pytest.mark.parametrize("name", [NAME, "owner/repo", "smollm2-135m"])
def test_no_network(hub, name):
    hub.close()
    with pytest.raises(EagleError, match="Cannot reach Hugging Face"):
        pull(name)


def test_offline_makes_no_request(hub):
    with pytest.raises(EagleError, match="--offline"):
        pull(offline=True)
    assert hub.requests == []


def test_too_little_disk_is_refused_before_any_transfer(hub):
    hub.claimed_size = 10**16
    with pytest.raises(EagleError, match="not enough disk space"):
        pull()
    assert hub.ranges() == []


def test_an_unusable_home(home):
    home.write_text("a file where the folder should be")
    with pytest.raises(EagleError, match="set EAGLE_HOME"):
        pull()


def test_two_eagles_do_not_write_one_file(home):
    with FileLock(home / "models/locks/owner--repo"), pytest.raises(EagleError, match="Another"):
        pull()


def test_a_failed_quantization_leaves_no_half_file(monkeypatch):
    reference = parse_reference("smollm2-135m:q4_0")
    reference.unfinished.mkdir(parents=True)
    (reference.unfinished / "f16").touch()

    def fill_the_disk(_source, target, *_):
        target.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("gguf_bridge.convert.quantize", fill_the_disk)
    with pytest.raises(EagleError, match="No space left"):
        worker._fetch(reference, Job())
    assert [path.name for path in reference.unfinished.iterdir()] == ["f16"]
    assert reference.find() is None


READY = "HuggingFaceTB/SmolLM2-360M-Instruct-GGUF/smollm2-360m-instruct-q8_0.gguf"


def test_the_publishers_ready_file_spares_the_conversion(hub):
    hub.files[READY] = b"ready"
    model = ensure_model(reference := parse_reference("smollm2-360m"), Job(), offline=False)
    assert (model.name, model.path.read_bytes()) == ("smollm2-360m:q8_0", b"ready")
    assert not reference.unfinished.exists()
    assert all("-GGUF/" in path for _, path, _ in hub.requests)


def test_a_conversion_replaces_the_ready_file_only_once_it_is_whole(hub, monkeypatch):
    hub.files[READY] = b"ready"
    path = ensure_model(parse_reference("smollm2-360m"), Job(), offline=False).path
    done = eagle("models", "pull", "smollm2-360m", "--convert")
    assert (done.returncode, "360M-Instruct/config.json" in done.stderr) == (1, True)
    assert path.read_bytes() == b"ready"
    monkeypatch.setattr(worker, "_download_checkpoint", lambda *_: None)
    for step in ("convert_checkpoint", "quantize"):
        monkeypatch.setattr(f"gguf_bridge.convert.{step}", lambda _, to, *__: to.write_text("own"))
    anew = replace(parse_reference("smollm2-360m"), anew=True)
    assert (worker._fetch(anew, Job()), path.read_text()) == (path, "own")


@pytest.mark.parametrize(
    ("name", "is_offered"), [("smollm2-360m", False), ("smollm2-360m:q4_0", True)]
)
def test_without_a_ready_file_the_checkpoint_is_asked_for(hub, name, is_offered):
    hub.files |= {READY: b"ready"} if is_offered else {}
    with pytest.raises(EagleError, match=r"SmolLM2-360M-Instruct/config\.json"):
        pull(name)
