"""A question's candidates as a record with its arrays, and back."""

from collections.abc import Sequence
from dataclasses import fields

from eagle_tui.confidence.eagle import default_layer_count, eagle_score
from eagle_tui.confidence.reading import NO_ANSWER, self_rated, unavailable
from eagle_tui.confidence.signals import Signals, likelihood, self_evaluation
from eagle_tui.engine.messages import Answered, Candidate
from eagle_tui.engine.meter import Meter
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import Question
from eagle_tui.questions.run_folder import Arrays, Record, RunFolder


def make_record(
    question: Question, candidates: Sequence[Candidate], meter: Meter, lists_candidates: bool
) -> Record:
    candidates, chosen = meter.read(question.prompt, candidates)
    samples = [
        {
            "id": question.id,
            "question": question.question,
            "answer": candidate.answer,
            "thinking": candidate.thinking,
            "correct": is_correct(question, candidate.answer),
            "finish": candidate.finish,
            "seed": candidate.seed,
            "reason_code": candidate.confidence.reason_code,
            "scores": _scores(candidate),
        }
        for candidate in candidates
    ]
    record: Record = samples[chosen] | {"answers": question.answers}
    if question.choices:
        record["choices"] = question.choices
    if lists_candidates:
        record |= {"candidates": samples, "chosen": chosen}
    return record


def make_arrays(answered: Answered) -> Arrays:
    arrays: Arrays = {"question_states_0": answered.question_states}
    for index, candidate in enumerate(answered.candidates):
        if candidate.signals:
            arrays |= {f"{name}_{index}": array for name, array in vars(candidate.signals).items()}
    return arrays


def question_of(record: Record) -> Question:
    answers, choices = record["answers"], record.get("choices", ())
    return Question(record["id"], record["question"], tuple(answers), tuple(choices))


def stored_candidates(run: RunFolder, record: Record) -> list[Candidate]:
    """The candidates as the engine gave them, before any meter."""
    arrays, prompt = run.arrays(record), run.setup["score_prompt"]
    candidates = []
    for index, sample in enumerate(record.get("candidates", [record])):
        signals, confidence = None, NO_ANSWER
        if f"layer_logits_{index}" in arrays:
            signals = Signals(*(arrays[f"{field.name}_{index}"] for field in fields(Signals)))
            k = run.setup["layers"] or default_layer_count(len(signals.layer_logits))
            eagle = eagle_score(signals.layer_logits, k, prompt["maximum"], prompt["name"])
            confidence = self_rated(eagle)
        elif sample["answer"]:
            confidence = unavailable(sample["reason_code"], "It was not scored.")
        candidates.append(
            Candidate(
                sample["answer"],
                sample["thinking"],
                sample["finish"],
                sample["seed"],
                confidence,
                signals=signals,
                temperature=run.setup["sampling"]["temperature"],
            )
        )
    return candidates


def reread(run: RunFolder, meter: Meter, questions: list[Question]) -> None:
    """Grade and score every stored answer with today's profile, in the questions' order."""
    records = {record["id"]: record for record in run.records}
    run.replace_records(
        [
            make_record(question, stored_candidates(run, record), meter, "candidates" in record)
            | {"signals": record["signals"]}
            for question in questions
            if (record := records.get(question.id))
        ]
    )


def _scores(candidate: Candidate) -> dict[str, float | None]:
    eagle, signals = candidate.confidence.eagle, candidate.signals
    if eagle is None or signals is None:
        return dict.fromkeys(("meter", "eagle", "self_eval", "likelihood"))
    return {
        "meter": candidate.confidence.probability,
        "eagle": eagle.score / eagle.max,
        "self_eval": self_evaluation(signals.layer_logits[-1], eagle.max),
        "likelihood": likelihood(signals.token_logprobs),
    }
