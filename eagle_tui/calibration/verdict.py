"""What a profile's validation found, in plain words."""

from eagle_tui.confidence.bands import NAMES
from eagle_tui.confidence.profiles.protocol import Profile


def short_verdict(profile: Profile) -> str:
    validation = profile.check
    basis = (
        f"Checked on {validation.answers:,} answers, each held out of the fit that rated it; "
        f"{validation.accuracy:.0%} were right."
    )
    if not profile.informative:
        outcome = f"Nothing tells the right answers of {profile.model} from its wrong ones."
        return f"{outcome} The meter will say so.\n{basis}"
    lines = [f"The meter works for {profile.model}. {profile.coverage}".rstrip(), basis]
    for band, record in reversed(list(enumerate(validation.bands))):
        if band not in profile.shown_bands:
            lines.append(f"  {NAMES[band]}: never shown, since the answers do not support it")
        elif record.answers:
            wrong = round(100 * (1 - record.right / record.answers))
            lines.append(
                f"  {NAMES[band]}: wrong {wrong} times in 100 ({record.answers:,} answers)"
            )
    if profile.lowered_by:
        lines.append("Real questions are often harder, so the meter will claim less for a fact.")
    return "\n".join(lines)


def verdict(profile: Profile) -> str:
    validation = profile.check
    accuracy, ranking = validation.accuracy, validation.auroc
    lines = [
        short_verdict(profile),
        f"It rates a right answer above a wrong one {ranking.value * 100:.0f} times in 100.",
        f"AUROC {ranking.with_interval()}, ECE {validation.ece:.3f}, "
        f"Brier {validation.brier:.3f} (a constant gets {accuracy * (1 - accuracy):.3f}).",
    ]
    return "\n".join([*lines, *profile.details])
