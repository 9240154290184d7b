"""The helpers, through their process, against what record_reference.py got from transformers."""

import json
from pathlib import Path

import numpy as np
import pytest

from eagle_tui.system.jobs import Job

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
PAIRS = range(len(REFERENCE["pairs"]))


def test_embeddings(with_helpers):
    rows = with_helpers.embed(REFERENCE["texts"], Job())
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, REFERENCE["embeddings"], atol=0.002)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("index", PAIRS)
def test_scores(with_helpers, index):
    question, passage = REFERENCE["pairs"][index]
    expected = pytest.approx([REFERENCE["scores"][index]], abs=0.05)
    assert with_helpers.rerank(question, [passage], Job()) == expected


@pytest.mark.parametrize("index", PAIRS)
def test_readings(with_helpers, index):
    logits, expected = (
        with_helpers.read(*REFERENCE["pairs"][index], Job()),
        REFERENCE["readings"][index],
    )
    assert logits.offsets.tolist() == expected["offsets"]
    for name in ("start", "end", "no_answer"):
        np.testing.assert_allclose(getattr(logits, name), expected[name], atol=0.3)
