"""A question's candidates as a graded record."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace

from eagle_tui.answering.query import Result
from eagle_tui.checks import examined
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.result import Candidate
from eagle_tui.messages import Observation, SelfRating
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.labelling import Label, labels_of
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.runs.folder import RunFolder, is_stored
from eagle_tui.runs.format import SCORE_NAMES, GroundedAnswer, Record, Sample
from eagle_tui.system.digest import digest

NO_CLAIM = ("declined", "not_in_document")


def record_of(question: Question, result: Result, run: RunFolder) -> Record:
    """With the passages that the model really read."""
    winner, sources = result.winner, result.winner.sources
    if files := winner.context[-1].files[sum(each.is_given for each in sources) :]:
        question = dataclasses.replace(question, passage=files[0].text)
    question = dataclasses.replace(question, sources=sources)
    record = make_record(question, result.candidates, result.chosen_candidate, run)
    grounded = tuple(
        GroundedAnswer(each.answer, each.author, each.grounds, _is_right(question, each.answer))
        for attempt in result.attempts
        if (each := attempt.candidate).grounds and _is_a_claim(each)
    )
    return replace(
        record,
        checks=result.checks_of(result.best),
        notices=result.notices,
        attempts=len(result.attempts),
        grounded=grounded,
    )


def _is_a_claim(candidate: Candidate) -> bool:
    """The meter rates no others."""
    is_whole = candidate.finish == "stop" and not candidate.thinking
    return is_whole and candidate.confidence.reason_code not in NO_CLAIM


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
            _is_right(question, candidate.answer),
            candidate.finish,
            candidate.seed,
            candidate.confidence.reason_code,
            _scores(candidate),
            candidate.shortened,
        )
        for candidate in candidates
    )
    # The winner's scores are copied, since further methods add to the record's alone.
    return Record(
        **asdict(replace(samples[chosen], scores=dict(samples[chosen].scores))),
        answers=question.answers,
        choices=question.choices,
        passage=question.passage,
        history=question.history,
        system=question.system,
        given=bool(question.given),
        kind=question.kind,
        recognised_kind=candidates[chosen].confidence.kind,
        author=None if candidates[chosen].author == "model" else candidates[chosen].author,
        facts=candidates[chosen].confidence.facts,
        sources=question.sources,
        labels=_labels(question, candidates[chosen].answer) if question.attributes else None,
        candidates=samples if lists_candidates else (),
        chosen=chosen if lists_candidates else None,
        signals=f"signals/{digest(question.id)[:20]}.npz",  # an id may be no fit name for a file
    )


def question_of(record: Record) -> Question:
    """As it was posed."""
    given = record.answer if record.given else ""
    setting = record.passage, record.history, record.system, given, record.kind
    return Question(
        record.id,
        record.question,
        record.answers,
        record.choices,
        *setting,
        sources=record.sources or (),
    )


def reread(run: RunFolder, meter: Meter, experiment: Experiment) -> None:
    """Grade and score every stored answer with today's profile, in the questions' order."""
    records = {record.id: record for record in run.records}
    run.replace_records(
        [
            rejudged(record, question, run.observations(record), experiment, meter, run)
            for question in experiment.questions
            if (record := records.get(question.id))
        ]
    )


def rejudged(
    record: Record,
    question: Question,
    answers: Sequence[Observation],
    experiment: Experiment,
    meter: Meter,
    run: RunFolder,
) -> Record:
    posed = dataclasses.replace(question_of(record), attributes=question.attributes)
    messages, checks = posed.messages, experiment.policy.check
    checked = [examined(each, messages, posed.sources, everything=checks) for each in answers]
    if record.grounded and not record.candidates:  # a second opinion cannot be had again here
        checked = [dataclasses.replace(checked[0], evidence=record.checks or checked[0].evidence)]
    candidates, chosen = meter.judge(messages, checked)
    return replace(
        make_record(posed, candidates, chosen, run),
        checks=candidates[chosen].evidence if checks else (),
        notices=record.notices,
        attempts=record.attempts,
        grounded=tuple(replace(g, correct=_is_right(posed, g.answer)) for g in record.grounded),
        signals=record.signals,
    )


def _labels(question: Question, answer: str) -> tuple[Label, ...]:
    return labels_of(question.question, question.attributes, answer)


def _is_right(question: Question, answer: str) -> bool:
    if not question.attributes:
        return is_correct(question, answer)
    return {label.correct for label in _labels(question, answer)} == {True}


def _scores(candidate: Candidate) -> dict[str, float | None]:
    eagle, rating = candidate.confidence.eagle, candidate.rating
    scores: dict[str, float | None] = dict.fromkeys(SCORE_NAMES)
    if is_stored(candidate) or candidate.author != "model":
        scores["meter"] = candidate.confidence.probability
    if is_stored(candidate):
        # The geometric mean of its tokens' chances.
        scores["likelihood"] = float(np.exp(np.mean([t.logprob for t in candidate.all_tokens])))
    if eagle and isinstance(rating, SelfRating):
        scores["eagle"] = eagle.score / eagle.max
        # The digit that the model would print.
        scores["self_eval"] = float(np.argmax(rating.layer_logits[-1, : eagle.max + 1]) / eagle.max)
    return scores
