"""Semantic entropy (Kuhn, Gal and Farquhar, 2023), with an entailment model as an extra."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec

import numpy as np

from eagle_tui.errors import EagleError

Entails = Callable[[str, str], bool]

_MODEL = "facebook/bart-large-mnli"
_LONGEST_PAIR = 512


def certainty(texts: Sequence[str], likelihoods: Sequence[float], entails: Entails) -> float:
    """One minus the entropy over meanings, as a share of the most that so many samples can have."""
    mass: dict[str, float] = {}  # by each meaning's first sample
    for text, likelihood in zip(texts, likelihoods, strict=True):
        same = (m for m in mass if m == text or (entails(m, text) and entails(text, m)))
        meaning = next(same, text)
        mass[meaning] = mass.get(meaning, 0.0) + likelihood
    shares = np.array(list(mass.values())) / sum(mass.values())
    return float(np.clip(1 + shares @ np.log(shares) / np.log(len(texts)), 0, 1))


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise EagleError(
            "semantic_entropy needs Eagle's `entailment` extra. Leave it out of --methods, or in "
            "a clone run: uv run --extra entailment eagle eval ..."
        )


@cache
def entailment_model(*, offline: bool) -> Entails:
    """Downloads it the first time, unless `offline`."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(_MODEL, local_files_only=offline)
        model = AutoModelForSequenceClassification.from_pretrained(_MODEL, local_files_only=offline)
    except OSError as error:
        raise EagleError(
            f"Cannot get {_MODEL} (1.6 GB), which semantic_entropy needs. Run it once online "
            "and without --offline, or leave it out of --methods."
        ) from error

    def entails(premise: str, hypothesis: str) -> bool:
        pair = tokenizer(
            premise,
            hypothesis,
            truncation=True,
            max_length=_LONGEST_PAIR,
            split_special_tokens=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return bool(model(**pair).logits.argmax() == model.config.label2id["entailment"])

    return entails
