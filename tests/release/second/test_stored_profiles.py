"""The release's profiles, of version 2, and its record of how a model behaves."""

import hashlib
import json

import pytest

from tests.release.matching import check
from tests.release.second import shapes
from tests.release.second.stored import FIXTURES, expected, furnish, furnish_profile, unpack
from tests.release.stored import KNOWN, MODEL, json_of


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@pytest.mark.parametrize("name", ["quick", "full"])
def test_a_profile_keeps_its_id_and_its_record(home, name):
    furnish_profile(furnish(home), name)
    shown = json_of("calibrate", "--show", "-m", MODEL)
    check(shown, expected(f"{name}.json") | {"path": str})


def test_a_profile_from_elsewhere_holds_for_another_quantization_by_its_behaviour(smollm, tmp_path):
    (profile,) = unpack("profiles", tmp_path / "friend").glob("full/*")
    verdict = expected("full.json")
    check(json_of("calibrate", "--install", profile), verdict)
    flags = ["-m", smollm("f16"), "--system", "Be brief.", "--temperature", 0, "--max-tokens", 30]
    confidence = json_of("ask", KNOWN, *flags)["confidence"]
    check(confidence, shapes.CALIBRATED | {"profile": verdict["profile"]})


def test_a_file_whose_behaviour_was_recorded_keeps_its_profile(home, smollm):
    """The record is named for the file's path, and stamped with its size and times."""
    furnish_profile(home, "quick")
    model, status = smollm().resolve(), smollm().stat()
    stamp = digest([(status.st_size, status.st_mtime_ns, status.st_ctime_ns)])
    record = json.loads((FIXTURES / "behaviour.json").read_bytes()) | {"stamp": stamp}
    (home / "behaviours").mkdir()
    (home / f"behaviours/{digest([str(model), None])[:16]}.json").write_text(json.dumps(record))
    check(json_of("calibrate", "--show", "-m", model), expected("quick.json"))
