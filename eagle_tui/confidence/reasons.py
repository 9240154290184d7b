"""The verdicts that have no probability."""

from dataclasses import replace

from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.result import Confidence, unavailable, uncalibrated
from eagle_tui.messages import Unrated

UNINFORMATIVE = Confidence(
    "uninformative",
    reason="Calibration found nothing that tells this model's right answers from its wrong ones.",
    reason_code="uninformative",
)
NO_PROFILE = uncalibrated(
    "no_profile", "Not yet checked against known answers. `eagle calibrate` does that."
)
ROUGH = uncalibrated(
    "no_profile", "This is only how much the model hesitated. `eagle calibrate --quick` checks it."
)
THOUGHT = uncalibrated(
    "no_profile", "There is no rough guide after thinking. Turn thinking off to get one."
)
OTHER_MODEL = uncalibrated(
    "model_changed",
    "This file does not behave like the model that the profile was made for. It may be damaged: "
    "download it again, or run `eagle calibrate`.",
)
DECLINED = unavailable(
    Unrated("declined", "The model says that it does not know, or will not answer.")
)
NOT_IN_DOCUMENT = unavailable(
    Unrated("not_in_document", "The model says so. It may have missed something.")
)
REPEATING = uncalibrated(
    "repeating", "The model was repeating itself, so Eagle stopped it. Reword the question."
)
FOREIGN = uncalibrated(
    "foreign_answer", "The model has no profile for an answer that it did not write."
)
UNCHECKED_AUTHOR = uncalibrated(
    "not_covered", "Such answers were not checked for this model. `eagle calibrate --add` does."
)
STEERED = uncalibrated("steered", "The model was given the opening of this answer.")
STRUCTURED = uncalibrated("structured", "The meter was not checked on answers in a set format.")
CUT_OFF = uncalibrated("cut_off", "The meter was checked on whole answers only.")
CUT_THOUGHT = uncalibrated(
    "cut_thought", "The model had to answer before it had finished thinking."
)
NO_REROLLS = uncalibrated(
    "rerolls_not_measured", "Calibration has not measured rerolls of this kind of answer."
)
ONLY_WITHOUT_THINKING = uncalibrated(
    "thinking_changed", "Such answers were checked only without thinking. Turn it off to rate them."
)
ONLY_AFTER_THINKING = uncalibrated(
    "thinking_changed", "Such answers were checked only after thinking, and this one had none."
)
UNSUPPORTED_BAND = uncalibrated(
    "unsupported_band", "Too few of the checked answers were like this one to give a frequency."
)
UNRATED_SOURCE = uncalibrated(
    "unrated_source", "It goes back to an answer that had no frequency, and is no surer than that."
)
MISFIT = uncalibrated(
    "profile_unreadable", "The profile does not fit this model. Replace it: `eagle calibrate`."
)
CANNOT_KNOW = uncalibrated(
    "cannot_know", "It seems to be about your life or surroundings, so any detail is a guess."
)
MAY_HAVE_CHANGED = uncalibrated(
    "may_have_changed", "The model knows nothing newer than its training. Check a recent source."
)
NO_CLAIMS = uncalibrated("no_claims", "That does not make it right.")
_ADVICE: dict[Kind, str] = {
    "doses": "A wrong dose can do harm. Ask a pharmacist or a vet, or read the leaflet.",
    "premises": "If what it takes for granted is untrue, the model is likely to play along.",
    "fiction": "They are made up, so there is nothing to check.",
    "suggestions": "Many answers would do, so the model's doubt says little.",
    "languages": "The meter is checked on questions in English.",
    "other": "Only its names, dates and numbers are rated. The rest may be wrong too.",
}


def not_validated(kind: Kind) -> Confidence:
    reason = _ADVICE.get(
        kind, "They have not passed this model's check. See `eagle calibrate --show`."
    )
    return replace(uncalibrated("not_covered", reason), kind=kind)


def changed(code: str, what: str) -> Confidence:
    advice = "Change it back, or run `eagle calibrate` with the same flags."
    return uncalibrated(f"{code}_changed", f"The profile was made with another {what}. {advice}")
