"""The meter in words and characters, the same in the chat and in the shell."""

from eagle_tui.confidence.bands import NAMES, band_of
from eagle_tui.confidence.kinds import KINDS
from eagle_tui.confidence.result import Confidence
from eagle_tui.messages import Fact

_STOPS = 10
_IN_WORDS = {
    "declined": "declined",
    "not_in_document": "the document does not say",
    "cannot_know": "the model cannot know this",
    "may_have_changed": "this may have changed since the model was trained",
    "no_claims": "nothing here that Eagle can check",
}
_KIND_IN_WORDS = {
    "doses": "do not rely on a model for a dose",
    "premises": "check what the question assumes",
}
_WITH_OPINION = ("calibrated", "uncalibrated")
_NOT_CHECKED_ON = {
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
    """For plain text. The self-rating stands in only where there is no frequency."""
    return verdict(confidence) + opinion(confidence) * (confidence.probability is None)


def verdict(confidence: Confidence) -> str:
    if confidence.probability is not None:
        return frequency(confidence.probability)
    if words := _IN_WORDS.get(confidence.reason_code or "") or _of_kind(confidence):
        return words
    if confidence.status == "uninformative":
        return "no meter for this model"
    what = _NOT_CHECKED_ON.get(confidence.reason_code or "")
    if what and confidence.status == "uncalibrated":
        return f"not checked on {what}"
    rating = f" · {self_rating(confidence)}" if confidence.eagle else ""
    if confidence.rough_guide:  # no bar, no number and none of the bands' words
        return f"~ rough guide: {confidence.rough_guide} · not calibrated{rating}"
    return f"not calibrated{rating}" if rating else "no score"


def _of_kind(confidence: Confidence) -> str:
    if confidence.reason_code != "not_covered":
        return ""
    count = sum(fact.probability is not None for fact in confidence.facts)
    if confidence.expected_wrong_facts is not None:  # never "none", since no fact is verified
        wrong = int(confidence.expected_wrong_facts + 0.5)
        if count == 1:
            outcome = "wrong" if wrong else "right"
            return f"only one fact here could be rated, and it is likely {outcome}"
        words = f"about {wrong}" if wrong else "under 1"
        return f"{words} of {count} facts {'are' if wrong > 1 else 'is'} likely to be wrong"
    kind = confidence.kind or "other"
    return _KIND_IN_WORDS.get(kind) or f"not checked on {KINDS[kind]}"


def opinion(confidence: Confidence, *, always: bool = False) -> str:
    """The self-rating, to follow the verdict; or nothing, where it would mislead."""
    is_telling = confidence.eagle and (confidence.eagle.is_telling or always)
    if not is_telling or confidence.is_warning or confidence.status not in _WITH_OPINION:
        return ""
    return "" if self_rating(confidence) in verdict(confidence) else f" · {self_rating(confidence)}"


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
    is_the_claim = count == 1 and confidence.probability is not None  # the bar has said so
    if not doubtful or _is_counted(confidence) or is_the_claim:
        return ""
    return f" · {doubtful} of {count} fact{'s' * (count > 1)} doubtful"


def _is_counted(confidence: Confidence) -> bool:
    return confidence.reason_code == "not_covered" and confidence.expected_wrong_facts is not None


def doubts(confidence: Confidence, most: int | None = None) -> str:
    """The doubtful facts by name, on a new line; or nothing."""
    names = [
        f"{fact.text} (should be {fact.correction})" if fact.correction else fact.text
        for fact in sorted(confidence.facts, key=lambda fact: not fact.correction)
        if fact.doubtful
    ]
    listed = "; ".join(names[:most]) + "; …" * (names[:most] != names)
    is_unsaid = len(names) < len(confidence.facts) and not _is_counted(confidence)
    others = " The rest is not verified." * is_unsaid
    return f"\nDoubtful: {listed.rstrip('.')}.{others}" if names else ""


def fact_verdict(fact: Fact) -> str:
    if fact.correction:
        return "wrong"
    if fact.probability is not None:
        return frequency(fact.probability)
    return f"{'doubtful · ' * fact.doubtful}no frequency: facts like this one were not checked"


def describe(
    confidence: Confidence, suffix: str = "", *, marks: bool = True, always_opinion: bool = False
) -> str:
    listed = doubts(confidence) if marks else ""
    rating = opinion(confidence, always=always_opinion)
    line = f"{verdict(confidence)}{doubt_count(confidence)}{rating}{suffix}"
    return f"{line}{remark(confidence)}{listed}"
