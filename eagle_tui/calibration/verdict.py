"""What a profile's check found, in plain words."""

from eagle_tui.confidence.bands import NAMES
from eagle_tui.confidence.kinds import KINDS, THOUGHT_OR_NOT, VALIDATED_KINDS, kind_in_words
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.files import Profile


def coverage(profile: Profile) -> str:
    names = [
        kind_in_words(kind, thought)
        for thought in THOUGHT_OR_NOT
        for kind in VALIDATED_KINDS
        if isinstance(profile, KindProfile) and profile.passed(kind, thought)
    ]
    return f"It is checked on {', '.join(names)}."


def short_verdict(profile: Profile) -> str:
    validation = profile.check
    basis = (
        f"Checked on {validation.answers:,} answers, each held out of the fit that rated it; "
        f"{validation.right / validation.answers:.0%} were right."
    )
    if not profile.informative:
        finding = f"Nothing tells the right answers of {profile.model} from its wrong ones."
        return f"{finding} The meter will say so.\n{basis}"
    lines = [f"The meter works for {profile.model}.", basis]
    shown = [band for band, record in enumerate(validation.bands) if record.supports(band)]
    if isinstance(profile, KindProfile):
        passed = [each for each in profile.records.values() if not each.failure]
        shown = [band for each in passed for band in each.bands]
        lines[0] += f" {coverage(profile)}"
    for band, record in reversed(list(enumerate(validation.bands))):
        if band not in shown:
            lines.append(f"  {NAMES[band]}: never shown, since the answers do not support it")
        elif record.answers:
            wrong = round(100 * (1 - record.right / record.answers))
            lines.append(
                f"  {NAMES[band]}: wrong {wrong} times in 100 ({record.answers:,} answers)"
            )
    if isinstance(profile, KindProfile) and profile.lowered_by:
        lines.append("Real questions are often harder, so the meter will claim less for a fact.")
    return "\n".join(lines)


def verdict(profile: Profile) -> str:
    validation = profile.check
    accuracy, ranking = validation.right / validation.answers, validation.auroc
    lines = [
        short_verdict(profile),
        f"It rates a right answer above a wrong one {ranking.value * 100:.0f} times in 100.",
        f"AUROC {ranking.with_interval()}, ECE {validation.ece:.3f}, "
        f"Brier {validation.brier:.3f} (a constant gets {accuracy * (1 - accuracy):.3f}).",
    ]
    if not isinstance(profile, KindProfile):
        lines.append(
            "This profile is of version 1. It holds under one system prompt, and was not checked "
            "kind by kind. `eagle calibrate` makes a newer one."
        )
    elif profile.informative:
        lines += ["", *_kinds(profile), ""]
        rerolls = profile.rerolls
        rerolled = [kind_in_words(k, rerolls.thought) for k in rerolls.kinds] if rerolls else []
        lines.append(f"Rerolls are checked on {', '.join(rerolled) or 'nothing yet'}.")
    return "\n".join(lines)


def _kinds(profile: KindProfile) -> list[str]:
    lines = [f"{'Kind':<34}Answers  Right  AUROC              ECE"]
    parts = {KINDS[kind]: profile.kinds.get(kind) for kind in VALIDATED_KINDS}
    for kind in filter(profile.after_thinking.get, VALIDATED_KINDS):
        parts[f"{kind.replace('_', '-')} after thinking"] = profile.after_thinking[kind]
    if rated := profile.self_rated_facts:
        parts["facts, with the self-rating"] = rated.checked
    for name, record in (parts | {"single facts within an answer": profile.single_facts}).items():
        figures = f"{'':>7}  not checked"
        if record:
            validation, ranking = record.check, record.check.auroc
            figures = (
                f"{validation.answers:>7,}  {validation.right / validation.answers:>5.0%}  "
                + (
                    f"not passed: {record.failure}"
                    if record.failure
                    else f"{ranking.with_interval()} {validation.ece:.3f}"
                )
            )
        lines.append(f"{name:<34}{figures}")
    return lines
