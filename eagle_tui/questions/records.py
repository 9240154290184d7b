"""A question's candidates as a graded record."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace

from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.digest import digest
from eagle_tui.messages import Unrated, from_user
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.questions.run_folder import RunFolder
from eagle_tui.questions.run_format import SCORE_NAMES, Record, Sample


def make_record(
    question: Question, candidates: Sequence[Candidate], chosen: int, run: RunFolder
) -> Record:
    lists_candidates = run.setup.best_of is not None
    samples = tuple(
        Sample(
            question.id,
            question.question,
            candidate.answer,
            candidate.thinking,
            is_correct(question, candidate.answer),
            candidate.finish,
            candidate.seed,
            candidate.confidence.reason_code,
            _scores(candidate),
        )
        for candidate in candidates
    )
    # The winner's scores are copied, since further methods add to the record's alone.
    return Record(
        **asdict(replace(samples[chosen], scores=dict(samples[chosen].scores))),
        answers=question.answers,
        choices=question.choices,
        candidates=samples if lists_candidates else (),
        chosen=chosen if lists_candidates else None,
        signals=f"signals/{digest(question.id)[:20]}.npz",  # an id may be no fit name for a file
    )


def question_of(record: Record) -> Question:
    return Question(record.id, record.question, record.answers, record.choices)


def reread(run: RunFolder, meter: Meter, questions: list[Question]) -> None:
    """Grade and score every stored answer with today's profile, in the questions' order."""
    records, judged = {record.id: record for record in run.records}, []
    for question in questions:
        if record := records.get(question.id):
            candidates, chosen = meter.judge(from_user(question.prompt), run.observations(record))
            judged.append(
                replace(make_record(question, candidates, chosen, run), signals=record.signals)
            )
    run.replace_records(judged)


def _scores(candidate: Candidate) -> dict[str, float | None]:
    eagle, rating = candidate.confidence.eagle, candidate.rating
    if eagle is None or isinstance(rating, Unrated):
        return dict.fromkeys(SCORE_NAMES)
    return {
        "meter": candidate.confidence.probability,
        "eagle": eagle.score / eagle.max,
        # The digit that the model would print, and the geometric mean of its tokens' chances.
        "self_eval": float(np.argmax(rating.layer_logits[-1, : eagle.max + 1]) / eagle.max),
        "likelihood": float(np.exp(np.mean([token.logprob for token in candidate.all_tokens]))),
    }
