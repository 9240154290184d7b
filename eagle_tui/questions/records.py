"""A question's candidates as a record with its arrays, and back."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.reading import NO_ANSWER, self_rated, unavailable
from eagle_tui.confidence.signals import likelihood, self_evaluation
from eagle_tui.digest import digest
from eagle_tui.engine.messages import Answered, Candidate
from eagle_tui.engine.meter import Meter
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.questions.run_folder import Arrays, RunFolder
from eagle_tui.questions.run_format import SCORE_NAMES, Record, Sample


def make_record(
    question: Question, candidates: Sequence[Candidate], meter: Meter, lists_candidates: bool
) -> Record:
    candidates, chosen = meter.read(question.prompt, candidates)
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


def make_arrays(answered: Answered) -> Arrays:
    arrays: Arrays = {"question_states_0": answered.question_states}
    for index, candidate in enumerate(answered.candidates):
        if candidate.signals:
            arrays |= {f"{name}_{index}": array for name, array in vars(candidate.signals).items()}
    return arrays


def question_of(record: Record) -> Question:
    return Question(record.id, record.question, record.answers, record.choices)


def stored_candidates(run: RunFolder, record: Record) -> list[Candidate]:
    """The candidates as the engine gave them, before any meter."""
    prompt, candidates = run.setup.score_prompt, []
    for index, sample in enumerate(record.candidates or [record]):
        signals, confidence = None, NO_ANSWER
        if sample.scores["eagle"] is not None:
            signals = run.signals(record, index)
            k = run.setup.layers or default_layer_count(len(signals.layer_logits))
            eagle = eagle_score(signals.layer_logits, k, prompt.maximum, prompt.name)
            confidence = self_rated(eagle)
        elif sample.answer and sample.reason_code:
            confidence = unavailable(sample.reason_code, "It was not scored.")
        candidates.append(
            Candidate(
                sample.answer,
                sample.thinking,
                sample.finish,
                sample.seed,
                confidence,
                signals=signals,
                temperature=run.setup.sampling.temperature,
            )
        )
    return candidates


def reread(run: RunFolder, meter: Meter, questions: list[Question]) -> None:
    """Grade and score every stored answer with today's profile, in the questions' order."""
    records = {record.id: record for record in run.records}
    best_of = run.setup.best_of is not None
    run.replace_records(
        [
            replace(
                make_record(question, stored_candidates(run, record), meter, best_of),
                signals=record.signals,
            )
            for question in questions
            if (record := records.get(question.id))
        ]
    )


def _scores(candidate: Candidate) -> dict[str, float | None]:
    eagle, signals = candidate.confidence.eagle, candidate.signals
    if eagle is None or signals is None:
        return dict.fromkeys(SCORE_NAMES)
    return {
        "meter": candidate.confidence.probability,
        "eagle": eagle.score / eagle.max,
        "self_eval": self_evaluation(signals.layer_logits[-1], eagle.max),
        "likelihood": likelihood(signals.token_logprobs),
    }
