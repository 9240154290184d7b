"""Adding to a profile what stored runs can teach it. The rest stays as it was."""

from collections.abc import Sequence
from dataclasses import replace

from eagle_tui.calibration.easy_facts import gap_for, with_probed_facts_lowered
from eagle_tui.calibration.examples import Asked, NoProfileError, latest, read_asked
from eagle_tui.calibration.grounded import grounded_records
from eagle_tui.calibration.making import with_probed_records, with_rating_auroc
from eagle_tui.calibration.probing import FEWEST_PROBED, ProbedFolds, with_states
from eagle_tui.confidence.kinds import WORD_SHARE, Kind, tell_kind
from eagle_tui.confidence.linear import Predictor
from eagle_tui.confidence.profiles.by_kind import FORMAT_VERSION, KindProfile
from eagle_tui.confidence.profiles.protocol import question_hash
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of


def added_to(profile: KindProfile, runs: Sequence[RunFolder]) -> KindProfile:
    """Checked answers give the records for second opinions, and others those with the state."""
    rerolled = [run for run in runs if (run.setup.best_of or 1) > 1]
    plain = [run for run in runs if run not in rerolled]
    added = replace(profile, grounded=grounded_records(profile.grounded, plain, rerolled))
    unchecked = [read_asked(run, r) for run in plain for r in run.records if not r.grounded]
    added = with_rating_auroc(added, unchecked)
    if singles := with_states(latest(unchecked)):
        groups = [read_asked(run, record) for run in rerolled for record in run.records]
        added = _with_states(added, singles, groups)
    if added == profile:
        raise NoProfileError(
            f"These runs add nothing. It takes {FEWEST_PROBED} answers, or 50 that were made with "
            "`eagle eval --check`."
        )
    asked = (replace(question_of(record), sources=()) for run in runs for record in run.records)
    hashes = {*profile.questions, *(question_hash(each.identity) for each in asked)}
    return replace(added, version=FORMAT_VERSION, questions=tuple(sorted(hashes)))


def _with_states(
    profile: KindProfile, singles: Sequence[Asked], groups: Sequence[Asked]
) -> KindProfile:
    if len({each.temperature for each in singles}) > 1:
        raise NoProfileError("These runs have different temperatures. Give those of one.")
    teller = replace(profile.recogniser, word_share=profile.recogniser.word_share or WORD_SHARE)

    def kind_of(asked: Asked) -> Kind:
        return tell_kind(teller, asked.exchange, asked.state, asked.answers)

    def plain(_asked: Asked, kind: Kind, thought: bool) -> Predictor | None:
        record = profile.passed(kind, thought)
        return record.predictor if record else None

    if not (folds := ProbedFolds(singles, kind_of, plain)).gains:
        return profile
    # Those were fitted on the records that these replace.
    kept = [each for each in profile.every_rerolls if not each.probed]
    bare = replace(profile, recogniser=teller, rerolls=None, other_rerolls=()).with_rerolls(kept)
    return with_probed_facts_lowered(with_probed_records(bare, folds, groups), gap_for(singles))
