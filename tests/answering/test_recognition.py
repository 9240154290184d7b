"""A profile follows the model, and not its file."""

import json
import os
import shutil

import gguf
import numpy as np
import pytest

from eagle_tui.answering.recognition import offering_conversion
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.reasons import NO_PROFILE, OTHER_MODEL
from eagle_tui.models.reference import parse_reference
from tests.release.second.stored import furnish_profile
from tests.support.shell import eagle

QUESTION = "What is the capital of Ukraine?"


def confidence(model):
    done = eagle("ask", QUESTION, "-m", model, "--json", "--seed", 1)
    return json.loads(done.stdout)["confidence"]


def blank(path):
    with path.open("r+b") as file:
        file.seek(20 << 20)
        file.write(bytes(8 << 20))


def train(path, ending, spread):
    random = np.random.default_rng(0)
    reader = gguf.GGUFReader(path, "r+")
    for tensor in reader.tensors:
        if tensor.name.endswith(ending):
            noise = random.normal(0, spread * tensor.data.astype(float).std(), tensor.data.shape)
            tensor.data[:] += noise.astype(tensor.data.dtype)
    reader.data.flush()


@pytest.mark.parametrize("quantization", ["f16", "q4_k_m"])
def test_another_quantization_finds_the_profile(calibrated, smollm, quantization):
    assert (
        confidence(smollm(quantization))["profile"] == confidence(smollm())["profile"] is not None
    )


@pytest.mark.parametrize(("ending", "spread"), [("norm.weight", 0.01), ("ffn_down.weight", 0.4)])
def test_a_fine_tune_does_not(calibrated, smollm, tmp_path, ending, spread):
    train(path := shutil.copy(smollm("f16"), tmp_path / "tuned.gguf"), ending, spread)
    assert confidence(path)["reason_code"] == "no_profile"


def test_a_download_loses_it_when_it_is_damaged_or_replaced(smollm, tiny_model, home):
    furnish_profile(home, "quick")
    target = parse_reference("smollm2-135m:q8_0").target
    target.parent.mkdir()
    shutil.copy(smollm(), target)
    assert confidence("smollm2-135m")["status"] == "calibrated"
    before = target.stat()
    blank(target)
    os.utime(target, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert confidence("smollm2-135m")["reason_code"] == "model_changed"
    shutil.copy(tiny_model, target)
    done = eagle("calibrate", "--show", "-m", "smollm2-135m")
    assert (done.returncode, "does not behave like" in done.stderr) == (1, True)


def test_a_file_is_measured_once_and_only_if_a_profile_may_hold(
    calibrated, smollm, tiny_model, home
):
    def measured():
        return {path: path.stat().st_mtime_ns for path in home.glob("behaviours/*")}

    before = measured()
    confidence(smollm()), confidence(tiny_model)
    assert measured() == before != {}
    next(iter(before)).write_text("{damaged")
    assert confidence(smollm())["status"] == "calibrated"


@pytest.mark.parametrize(
    ("name", "verdict", "offered"),
    [
        ("smollm3-3b", OTHER_MODEL, "smollm3-3b:q4_k_m"),
        ("smollm2-360m:q4_0", OTHER_MODEL, "smollm2-360m:q4_0"),
        ("hf:ggml-org/SmolLM3-3B-GGUF:Q8_0", NO_PROFILE, "smollm3-3b:q4_k_m"),
        ("smollm2-135m", NO_PROFILE, None),
        ("llama3.2-3b", NO_PROFILE, None),
        ("llama3.2-3b", OTHER_MODEL, None),
    ],
)
def test_a_file_that_is_not_recognised_is_offered_its_conversion(name, verdict, offered):
    found = offering_conversion(Meter(None, None, verdict), parse_reference(name)).no_profile_reason
    assert found.reason_code == verdict.reason_code
    assert found.reason.endswith(f"pull {offered} --convert" if offered else verdict.reason)
