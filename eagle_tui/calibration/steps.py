"""The order of a calibration: a quick first profile, and then one kind after another."""

from dataclasses import replace

from eagle_tui.calibration.sizes import (
    FEWEST_QUICK_WRONG,
    FIRST_OF_A_KIND,
    FIRST_PROFILE_QUESTIONS,
    QUICK_LATER_TURNS,
    QUICK_PROMPTS,
    QUICK_QUESTIONS,
)
from eagle_tui.calibration.stages import Stage
from eagle_tui.confidence.kinds import KINDS, Kind
from eagle_tui.questions.built_in import hardest_questions
from eagle_tui.questions.built_in.variations import WORDY_SYSTEMS
from eagle_tui.questions.question import Question

# The most useful first. Those that no model has passed yet wait for the last stage.
_LATER_KINDS: tuple[Kind, ...] = ("follow_ups", "challenges", "documents", "sums", "commands")
_SHORT_HISTORY_CHARACTERS = 100


def quick_facts(singles: Stage) -> Stage:
    """Those that take the least time. Some follow an earlier turn, as in a chat."""
    facts = _briefest(singles, [each for each in singles.questions if _is_plain_fact(each)])
    later = [
        each for each in facts[: 4 * QUICK_QUESTIONS] if singles.experiment.posed(each).history
    ]
    chosen = dict.fromkeys(each.id for each in (*later[:QUICK_LATER_TURNS], *facts))
    wanted = set(list(chosen)[:QUICK_QUESTIONS])
    unrated = replace(singles.experiment, self_rated=frozenset())
    return Stage("facts answered", unrated, [each for each in facts if each.id in wanted])


def quick_prompts(prompts: Stage) -> Stage:
    """A few of each other kind, so that it is not taken for a fact."""
    briefest = _briefest(prompts, prompts.experiment.questions)
    chosen = [
        question
        for kind, count in QUICK_PROMPTS.items()
        for question in [each for each in briefest if each.label == kind][:count]
    ]
    return replace(prompts, questions=chosen)


def harder_facts(quick: Stage) -> Stage:
    """For a model that got nearly all of `quick` right: the meter learns from wrong answers."""
    wrong = sum(not right for asked in quick.asked() for right in asked.correct)
    is_needed = wrong < FEWEST_QUICK_WRONG and not quick.remaining()
    return Stage("harder facts answered", quick.experiment, hardest_questions() * is_needed)


def kind_by_kind(singles: Stage, quick: Stage) -> list[Stage]:
    """Enough of each kind for it to pass, with the tables for single facts after the plain ones."""
    asked, questions = {each.id for each in quick.questions}, singles.questions
    facts = sorted(filter(_is_plain_fact, questions), key=lambda each: each.id not in asked)
    parts = {
        "facts answered": facts[:FIRST_PROFILE_QUESTIONS],
        "things described": [each for each in questions if each.attributes][:FIRST_OF_A_KIND],
        **{
            f"{KINDS[kind]} checked": [q for q in questions if q.label == kind][:FIRST_OF_A_KIND]
            for kind in _LATER_KINDS
        },
    }
    return [replace(singles, name=name, questions=some) for name, some in parts.items()]


def _is_plain_fact(question: Question) -> bool:
    return question.label == "facts" and not (question.attributes or question.history)


def _briefest(stage: Stage, questions: list[Question]) -> list[Question]:
    """First those that are posed without a long chat, or a system prompt that invites an essay."""

    def is_slow(question: Question) -> bool:
        posed = stage.experiment.posed(question)
        earlier = sum(len(asked) + len(said) for asked, said in posed.history)
        return posed.system in WORDY_SYSTEMS or earlier > _SHORT_HISTORY_CHARACTERS

    return sorted(questions, key=is_slow)
