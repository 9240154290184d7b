"""The first release's JSON, with the fields that the second added."""

from tests.release import shapes as first
from tests.release.matching import Each, OneOf, OrNull

FACT = {
    "start": int,
    "end": int,
    "text": str,
    "probability": first.NUMBER | None,
    "doubtful": bool,
    "correction": str | None,
}
CONFIDENCE = first.CONFIDENCE | {
    "kind": str | None,
    "facts": list,
    "rough_guide": OrNull(OneOf("steady", "wavering", "shaky")),
}
CALIBRATED = CONFIDENCE | first.CALIBRATED | {"kind": "facts", "facts": Each(FACT)}
SOURCE = {"path": str, "location": str, "text": str}
CANDIDATE = first.CANDIDATE | {"confidence": CONFIDENCE}
REPLY = first.REPLY | {
    "confidence": CONFIDENCE,
    "sources": list,
    "timing": first.REPLY["timing"] | {"meter_s": first.NUMBER},
}
KIND = first.VERDICT["check"] | {"passed": bool, "failure": str | None}
VERDICT = first.VERDICT | {"k": int | None, "kinds": {"facts": KIND}}

PART = {"questions": int} | dict.fromkeys(("auroc", "ece"), OrNull(first.ESTIMATE))
PART |= dict.fromkeys(
    ("coverage", "accuracy", "claimed", "claimed_when_wrong", "likely_when_wrong"),
    first.NUMBER | None,
)
SUMMARY = first.SUMMARY | {
    "overall": PART,
    "kinds": {"facts": PART},
    "systems": {"Be brief.": PART},
    "facts": dict | None,
}
