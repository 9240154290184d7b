"""Every field of the release's JSON, with its type."""

from tests.release.matching import Each, OneOf, OrNull

NUMBER = int | float
LAYERS = 30  # of SmolLM2-135M

EAGLE = {
    "score": NUMBER,
    "max": int,
    "prompt": str,
    "distribution": Each(NUMBER),
    "layers": Each(int),
}
CONFIDENCE = {
    "status": OneOf("calibrated", "uncalibrated", "uninformative", "unavailable"),
    "probability": NUMBER | None,
    "reason": str | None,
    "reason_code": str | None,
    "profile": str | None,
    "eagle": OrNull(EAGLE),
    "covers": str | None,
}
SCORED = CONFIDENCE | {"eagle": EAGLE}
CALIBRATED = SCORED | {
    "status": "calibrated",
    "probability": NUMBER,
    "reason": None,
    "reason_code": None,
    "profile": str,
}
FOREIGN = SCORED | {
    "status": "uncalibrated",
    "probability": None,
    "reason": str,
    "reason_code": "foreign_answer",
    "profile": None,
}

CANDIDATE = {
    "answer": str,
    "thinking": None,
    "finish": OneOf("stop", "length"),
    "seed": int,
    "confidence": SCORED,
}
REPLY = CANDIDATE | {
    "model": {"name": str, "backend": str, "gpu_layers": int, "threads": int, "window": int},
    "timing": dict.fromkeys(("load_s", "prompt_s", "answer_s", "score_s"), NUMBER)
    | dict.fromkeys(("prompt_tokens", "cached_tokens", "answer_tokens"), int),
}
TRACE = {"tokens": Each(int), "digit_tokens": [int] * 10, "layer_logits": [[NUMBER] * 10] * LAYERS}

LISTED_MODEL = {
    "name": str,
    "size": int,
    "path": str | None,
    "tested": bool,
    "quantization": str | None,
    "found_in": str | None,
    "problem": str | None,
    "equivalent": str | None,
}

ESTIMATE = {"value": NUMBER, "low": NUMBER, "high": NUMBER}
BAND = {"answers": int, "right": int}
BANDS = ("very unlikely", "unlikely", "toss-up", "likely", "very likely")
VERDICT = {
    "status": "calibrated",
    "model": str,
    "profile": str,
    "path": str,
    "k": int,
    "check": {
        "answers": int,
        "right": int,
        "auroc": ESTIMATE,
        "ece": NUMBER,
        "brier": NUMBER,
        "bands": dict.fromkeys(BANDS, BAND),
    },
}

SCORES = ("meter", "eagle", "self_eval", "likelihood")
SAMPLE = {
    "id": str,
    "question": str,
    "answer": str,
    "thinking": None,
    "correct": bool,
    "finish": OneOf("stop", "length"),
    "seed": int,
    "reason_code": str | None,
    "scores": dict.fromkeys(SCORES, NUMBER | None),
}
RECORD = SAMPLE | {"answers": Each(str), "signals": str}
METHOD = {"coverage": NUMBER} | dict.fromkeys(
    ("auroc", "ece", "brier", "meter_gain"), OrNull(ESTIMATE)
)
RULE = {"accuracy": ESTIMATE, "meter_gain": ESTIMATE}
SUMMARY = {
    "model": str,
    "profile": str | None,
    "questions": int,
    "left_out": int,
    "accuracy": NUMBER,
    "methods": dict.fromkeys((*SCORES, "constant"), METHOD),
    "bands": dict,
    "no_probability": dict,
    "selection": dict | None,
    "layers": dict | None,
}
