"""What a profile's check found, in plain words."""

from eagle_tui.confidence.bands import NAMES
from eagle_tui.confidence.evidence import TOKEN_FEATURES
from eagle_tui.confidence.profile import Profile

_SIGNAL_NAMES = {
    **dict.fromkeys(TOKEN_FEATURES, "token probabilities"),
    "eagle": "the EAGLE score",
    "digits": "every layer's digits",
    "question": "the state after the question",
    "answer": "the state after the answer",
    "score": "the state at the score",
}


def short_verdict(profile: Profile) -> str:
    check = profile.check
    basis = (
        f"Checked on {check.answers:,} answers, each held out of the fit that rated it; "
        f"{check.right / check.answers:.0%} were right."
    )
    if not profile.informative:
        finding = f"Nothing tells the right answers of {profile.model} from its wrong ones."
        return f"{finding} The meter will say so.\n{basis}"
    bands = []
    for band, (name, record) in enumerate(zip(NAMES, check.bands, strict=True)):
        if record.supports(band):
            wrong = round(100 * (1 - record.right / record.answers))
            bands.append(f"  {name}: wrong {wrong} times in 100 ({record.answers:,} answers)")
        else:
            bands.append(f"  {name}: never shown, since the answers do not support it")
    return "\n".join([f"The meter works for {profile.model}.", basis, *reversed(bands)])


def verdict(profile: Profile) -> str:
    check, predictor = profile.check, profile.predictor
    accuracy, ranking = check.right / check.answers, check.auroc
    lines = [
        short_verdict(profile),
        f"It rates a right answer above a wrong one {ranking.value * 100:.0f} times in 100.",
        f"AUROC {ranking.value:.3f} [{ranking.low:.2f}, {ranking.high:.2f}], ECE {check.ece:.3f}, "
        f"Brier {check.brier:.3f} (a constant gets {accuracy * (1 - accuracy):.3f}).",
    ]
    if profile.informative:
        signals = ", ".join(dict.fromkeys(_SIGNAL_NAMES[name] for name in predictor.names))
        rerolls = f"were fitted on {profile.rerolls.groups} questions" if profile.rerolls else None
        lines += [
            f"Signals kept: {signals}. The EAGLE score has k = {predictor.k}.",
            f"Rerolls {rerolls or 'get no frequency, since too few were measured'}.",
            f"Worked word problems get {'a' if profile.word_problems else 'no'} frequency.",
        ]
    return "\n".join(lines)
