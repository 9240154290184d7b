"""`eagle eval` from end to end: answer, apply the methods, summarize, report."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.protocol import question_hash
from eagle_tui.errors import EagleError
from eagle_tui.evaluation.look_up import answer_with_library
from eagle_tui.evaluation.methods import semantic_entropy
from eagle_tui.evaluation.methods.layers import LayerMaps, layer_maps
from eagle_tui.evaluation.methods.measuring import measure, measure_each
from eagle_tui.evaluation.methods.scores import add_scores, stored_digit_logits
from eagle_tui.evaluation.methods.selection import self_consistency, summarize_selection
from eagle_tui.evaluation.report.page import write_report
from eagle_tui.evaluation.summary import Summary, summarize
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import SAMPLES, Experiment
from eagle_tui.runs.folder import RunFolder, open_run, versioned_json
from eagle_tui.runs.format import Record
from eagle_tui.runs.records import reread
from eagle_tui.runs.runner import answer_questions
from eagle_tui.settings.schema import BEST_OF_TEMPERATURE
from eagle_tui.system.files import write_whole
from eagle_tui.system.jobs import Job

_NEED_SAMPLES = {"self_consistency", "semantic_entropy", "best_of_5"}


@dataclass(frozen=True)
class Evaluation:
    experiment: Experiment
    meter: Meter
    methods: frozenset[str]
    limit: int | None
    offline: bool

    def run(self, out: Path, assistant: Assistant, job: Job) -> Summary:
        if "semantic_entropy" in self.methods:
            semantic_entropy.require_extra()
        questions, left_out = self._selection()
        answered = partial(self._answered, questions=questions, assistant=assistant, job=job)
        first = answered("answered", self.experiment, out)
        if self.experiment.policy.look_up != "never":
            first = self._with_library(out, questions, assistant, job)
        with first as (run, records):
            samples: list[Record] = []
            greedy: list[Record] = []
            if self.methods & _NEED_SAMPLES:
                sampling = self.experiment.resampled(SAMPLES, BEST_OF_TEMPERATURE)
                with answered("sampled", sampling, out / "samples") as (_, samples):
                    self._compare_with_samples(records, samples, run, job)
            if "best_of_5" in self.methods:
                cold = self.experiment.resampled(None, 0.0)
                with answered("answered greedily", cold, out / "greedy") as (_, greedy):
                    pass
            measure(self.methods, self.experiment, records, assistant.engine, run, job)
            add_scores(run, self.methods, self.meter.layer_count)

            summary = summarize(records, self.experiment.model.name, self.meter, left_out)
            if groups := samples if greedy else [r for r in records if len(r.candidates) > r.given]:
                selection = summarize_selection(groups, {r.id: r for r in greedy})
                summary = replace(summary, selection=selection)
            if "layers" in self.methods:
                summary = replace(summary, layers=_layer_maps(run, records))
            write_whole(out / "summary.json", versioned_json(asdict(summary)))
            write_report(out, summary, records)
        return summary

    def _selection(self) -> tuple[list[Question], int]:
        """The questions to ask, and how many are left out because the profile has seen them."""
        fitted = {seen for profile in self.meter.profiles for seen in profile.questions}
        questions = self.experiment.shuffled()
        unseen = [q for q in questions if question_hash(q.identity) not in fitted]
        if not unseen:
            raise EagleError(
                f"The profile was fitted on all {len(questions):,} of these questions, so they "
                "cannot test it. Use others, or add --no-profile to measure the other scores."
            )
        return unseen[: self.limit], len(questions) - len(unseen)

    @contextmanager
    def _answered(
        self,
        stage: str,
        experiment: Experiment,
        path: Path,
        questions: list[Question],
        assistant: Assistant,
        job: Job,
    ) -> Iterator[tuple[RunFolder, list[Record]]]:
        """The open run, and its records of `questions` in an order that no resume changes."""
        with open_run(path, experiment.setup()) as run:
            answer_questions(stage, experiment, questions, assistant, self.meter, run, job)
            reread(run, self.meter, experiment)
            wanted = {question.id for question in questions}
            yield run, [record for record in run.records if record.id in wanted]

    @contextmanager
    def _with_library(
        self, out: Path, questions: list[Question], assistant: Assistant, job: Job
    ) -> Iterator[tuple[RunFolder, list[Record]]]:
        experiment = self.experiment
        unaided = replace(experiment, policy=Policy())
        answered = self._answered("answered", unaided, out / "unaided", questions, assistant, job)
        with (
            open_run(out, structs.replace(experiment.setup(), looks_up=True)) as run,
            answered as (first, records),
            open_run(out / "looked-up", experiment.setup()) as second,
        ):
            runs = first, second, run
            answer_with_library(experiment, records, runs, assistant, self.meter, job)
            yield run, run.records

    def _compare_with_samples(
        self, records: list[Record], samples: list[Record], run: RunFolder, job: Job
    ) -> None:
        groups = {group.id: group for group in samples}

        def entropy(record: Record) -> float | None:
            candidates = groups[record.id].candidates
            drawn = [(s.answer, p) for s in candidates if (p := s.scores["likelihood"])]
            if len(drawn) < 2:
                return None
            return semantic_entropy.certainty(
                [f"{record.question} {answer}" for answer, _ in drawn],
                [likelihood for _, likelihood in drawn],
                semantic_entropy.entailment_model(offline=self.offline),
            )

        probes = {
            "self_consistency": lambda record: self_consistency(record, groups[record.id]),
            "semantic_entropy": entropy,
        }
        wanted = {name: probe for name, probe in probes.items() if name in self.methods}
        measure_each("compared with their samples", wanted, records, run, job)


def _layer_maps(run: RunFolder, records: list[Record]) -> LayerMaps | None:
    scored = list(stored_digit_logits(run, records))
    correct = np.array([record.correct for record, _ in scored], bool)
    return layer_maps(np.array([logits for _, logits in scored]), correct) if scored else None
