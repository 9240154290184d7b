"""The meter in words and characters, the same in the chat and in the shell."""

from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.confidence.kinds import KINDS
from eagle_tui.confidence.result import Confidence
from eagle_tui.messages import Fact

_STOPS = 10
_IN_WORDS = {"declined": "declined", "not_in_document": "the document does not say"}
_NOT_CHECKED_ON = {
    "not_covered": KINDS["other"],
    "word_problem": "word problems",
    "foreign_answer": KINDS["given"],
    "cut_off": "cut-off answers",
    "repeating": "cut-off answers",
    "cut_thought": "answers after half a thought",
    "steered": "steered answers",
    "rerolls_not_measured": "these rerolls",
    "unsupported_band": "enough answers like it",
    "unrated_source": "the answer it repeats",
    "temperature_changed": "this temperature",
    "thinking_changed": "this way of thinking",
}


def frequency(probability: float) -> str:
    """The bar is never full, since nothing is certain."""
    tenths = int(probability * _STOPS + 0.5)
    filled = min(tenths, _STOPS - 1)
    words = {0: "under 1", _STOPS: "over 9"}.get(tenths, f"about {tenths}")
    bar = "█" * filled + "░" * (_STOPS - filled)
    return f"{bar} {NAMES[band_of(probability)]} · {words} in 10"


def headline(confidence: Confidence) -> str:
    if confidence.probability is not None:
        return frequency(confidence.probability)
    if confidence.reason_code in _IN_WORDS:
        return _IN_WORDS[confidence.reason_code]
    if confidence.status == "uninformative":
        return "no meter for this model"
    eagle, what = confidence.eagle, _NOT_CHECKED_ON.get(confidence.reason_code or "")
    rating = f" · {self_rating(confidence)}" if eagle else ""
    if what and confidence.status == "uncalibrated":
        kind = confidence.kind if confidence.reason_code == "not_covered" else None
        return f"not checked on {KINDS[kind] if kind else what}{rating}"
    if confidence.rough_guide:  # no bar, no number and none of the bands' words
        return f"~ rough guide: {confidence.rough_guide} · not calibrated{rating}"
    return f"not calibrated{rating}" if eagle else "no score"


def self_rating(confidence: Confidence) -> str:
    eagle = confidence.eagle
    return f"self-rating {eagle.score:.1f} / {eagle.max}" if eagle else "no score"


def remark(confidence: Confidence) -> str:
    """What goes under the headline, on a new line; or nothing."""
    text = confidence.reason or confidence.covers
    return f"\n{text}" if text else ""


def doubt_count(confidence: Confidence) -> str:
    """What follows the headline. With none doubtful it is nothing, since none is verified."""
    doubtful, count = sum(fact.doubtful for fact in confidence.facts), len(confidence.facts)
    return f" · {doubtful} of {count} fact{'s' * (count > 1)} doubtful" if doubtful else ""


def doubts(confidence: Confidence, most: int | None = None) -> str:
    """The doubtful facts by name, on a new line; or nothing."""
    names = [
        f"{fact.text} (should be {fact.correction})" if fact.correction else fact.text
        for fact in sorted(confidence.facts, key=lambda fact: not fact.correction)
        if fact.doubtful
    ]
    listed = "; ".join(names[:most]) + "; …" * (names[:most] != names)
    others = " The rest is not verified." * (len(names) < len(confidence.facts))
    return f"\nDoubtful: {listed.rstrip('.')}.{others}" if names else ""


def fact_verdict(fact: Fact) -> str:
    if fact.correction:
        return "wrong"
    if fact.probability is not None:
        return frequency(fact.probability)
    return f"{'doubtful · ' * fact.doubtful}no frequency: facts like this one were not checked"


def describe(confidence: Confidence, suffix: str = "", *, marks: bool = True) -> str:
    listed = doubts(confidence) if marks else ""
    return f"{headline(confidence)}{doubt_count(confidence)}{suffix}{remark(confidence)}{listed}"
