"""Eagle and its peers in turn, on the same file, threads and prompts.

uv run python benchmarks/speed.py MODEL --tools FOLDER_WITH_LLAMA_BENCH_AND_LLAMA_SERVER
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import click
from peers import Peers
from ratios import HEADER, report
from timing import Timed, timed

from eagle_tui.answering.assistant import Assistant
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import from_assistant, from_pairs, from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.built_in import built_in_questions
from eagle_tui.runs.experiment import ANSWERS_AT_ONCE, Experiment
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.settings.score_prompt import built_in_prompts, load_score_prompt
from eagle_tui.system.jobs import Job
from gguf_bridge.host import default_threads

STORY = "Write a long story about a dragon, in ten paragraphs."
QUESTIONS = (
    "Which river flows through Budapest?",
    "Who painted The Night Watch, and when?",
    "What does a barometer measure?",
    "Which metal is liquid at room temperature?",
    "In which city is the Alhambra?",
)
WORDS = ("river", "stone", "light", "house", "green", "winter", "road", "paper", "bird", "cloud")
ROWS = (
    *("generation", "llama-class", "prompt", "meter", "facts"),
    *("best-of", "follow-up", "reopening", "calibration"),
)
ANSWER_TOKENS, CALIBRATION_QUESTIONS = 128, 60


def request(question: str, max_tokens: int, seed: int = 0) -> Request:
    return Request(
        (from_user(question),), AnswerSettings(max_tokens=max_tokens, seed=seed), ScoreSettings()
    )


def words(length: int, seed: int) -> str:
    """A token each."""
    return " ".join(random.Random(seed).choices(WORDS, k=length))


def long_chat(question: str) -> Request:
    history = from_pairs((words(88, turn), words(100, -turn)) for turn in range(1, 11))
    return replace(request(question, 24), messages=(*history, from_user(question)))


def continued(last: Request, answer: str, question: str) -> Request:
    return replace(last, messages=(*last.messages, from_assistant(answer), from_user(question)))


class Bench:
    def __init__(self, model: ModelFile, tools: Path, rounds: int) -> None:
        self.model, self.rounds = model, range(rounds)
        self.peers = Peers(tools, model.path, default_threads())
        self.settings = ChatSettings().engine
        self.assistant = Assistant(model, self.settings)

    def ask(self, asked: Request) -> Timed:
        return timed(self.assistant, asked)

    def ask_afresh(self, asked: Request) -> Timed:
        with closing(Assistant(self.model, self.settings)) as assistant:
            return timed(assistant, asked)

    def generation(self) -> None:
        def bench(_story: Request, ours: Timed) -> float:
            return self.peers.bench(
                depth=ours.result.timing.prompt_tokens, written=len(ours.tokens)
            )

        self._report_writing("`llama-bench`", bench)

    def llama_class(self) -> None:
        self._report_writing("`Llama`", lambda story, _ours: self.peers.llama_class(story))

    def prompt(self) -> None:
        pairs = []
        self.ask(request("Hello", 1))
        for seed in self.rounds:
            ours = self.ask(request(f"{seed} {words(505, seed)}", 1))
            theirs = self.peers.bench(depth=ours.result.timing.cached_tokens, read=ours.tokens_read)
            pairs.append((ours.tokens_read / ours.tokens[0], theirs))
        report(f"Reading {ours.tokens_read} tokens", "tok/s", pairs, "`llama-bench`")

    def meter(self) -> None:
        for name in built_in_prompts():
            scoring = ScoreSettings(load_score_prompt(name))
            asked = [replace(request(question, 64), scoring=scoring) for question in QUESTIONS * 2]
            answers = [self.ask(each) for each in asked]
            self._report_meter(f"with `{name}`", answers)

    def facts(self) -> None:
        asked = request("Give a detailed history of the Suez Canal, with dates.", ANSWER_TOKENS)
        pairs = []
        for number in self.rounds:
            order = (True, False) if number % 2 else (False, True)
            speeds = {on: timed(self.assistant, asked, watches_facts=on) for on in order}
            pairs.append((speeds[True].tokens_per_second, speeds[False].tokens_per_second))
        report("Generation with facts marked as they come", "tok/s", pairs, "without")

    def best_of(self) -> None:
        def whole(size: int) -> float:
            """Seeds are tried until every answer has the full length."""
            while True:
                self.ask(request("Hello", 1))  # so that each reads its question
                story = request(STORY, ANSWER_TOKENS, next(seeds))
                # The winner's probability does not wait for the self-rating.
                ours = self.ask(replace(story, count=size, scoring=ScoreSettings(enabled=False)))
                if ours.result.timing.answer_tokens == size * ANSWER_TOKENS:
                    return ours.whole

        seeds = count(0, 5)
        pairs = [(whole(5), whole(1)) for _ in self.rounds]
        report("Best of 5, to the meter's verdict", "s", pairs, "one answer")

    def follow_up(self) -> None:
        pairs, answers = [], []
        with self.peers.server() as server:
            mine = theirs = long_chat("Hello")
            ours, (_, their_answer) = self.ask(mine), server.ask(theirs)
            for question in QUESTIONS * 2:
                mine = continued(mine, ours.result.best.answer, question)
                theirs = continued(theirs, their_answer, question)
                ours, (seconds, their_answer) = self.ask(mine), server.ask(theirs)
                pairs.append((ours.tokens[0], seconds))
                answers.append(ours)
        read = (
            f"{max(each.tokens_read for each in answers)} of {ours.result.timing.prompt_tokens:,}"
        )
        report(f"A follow-up's first token (read at most {read})", "s", pairs, "`llama-server`")
        self._report_meter("in that chat", answers)

    def reopening(self) -> None:
        pairs = []
        for _ in self.rounds:
            with tempfile.TemporaryDirectory() as folder:
                chat = replace(long_chat("Hello"), cache_folder=Path(folder, "chat"))
                read = self.ask_afresh(chat)
                _evict(Path(folder))
                reopened = self.ask_afresh(continued(chat, read.result.best.answer, QUESTIONS[0]))
                pairs.append((reopened.tokens[0], read.tokens[0]))
        report("Reopening 2,000 tokens: first token", "s", pairs, "reading them")

    def calibration(self) -> None:
        settings = EngineSettings(max_candidates=ANSWERS_AT_ONCE)
        experiment = Experiment(
            built_in_questions(), self.model, settings, AnswerSettings(seed=0), ScoreSettings()
        )
        requests, pairs = map(experiment.request, experiment.shuffled()), []
        with closing(Engine(self.model.path, settings)) as engine:
            for _ in self.rounds:
                batch = tuple(islice(requests, CALIBRATION_QUESTIONS))
                engine.load(Job())
                started = time.perf_counter()
                engine.run_batch(batch, Job())
                together = time.perf_counter() - started
                alone = sum(self.ask(each).whole for each in batch)
                pairs.append((60 * len(batch) / together, 60 * len(batch) / alone))
        report("Calibration's questions", "a minute", pairs, "one by one")

    def _report_writing(self, name: str, peer: Callable[[Request, Timed], float]) -> None:
        pairs = []
        for seed in self.rounds:
            ours = self.ask_afresh(story := request(STORY, ANSWER_TOKENS, seed))  # as each peer is
            pairs.append((ours.tokens_per_second, peer(story, ours)))
        report("Generation", "tok/s", pairs, name)

    def _report_meter(self, where: str, answers: list[Timed]) -> None:
        long_enough = [each for each in answers if len(each.tokens) > 4]
        for name, ends in (
            ("probability", [each.probability for each in long_enough]),
            ("self-rating", [each.whole for each in long_enough]),
        ):
            pairs = [
                (end - each.tokens[-1], 1 / each.tokens_per_second)
                for each, end in zip(long_enough, ends, strict=True)
                if end is not None
            ]
            if pairs:
                report(f"Last token to the {name}, {where}", "s", pairs, "one token")


def _evict(folder: Path) -> None:
    """From the system's file cache, as after a restart."""
    for path in folder.rglob("*.kv"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            if sys.platform == "linux":
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@click.command()
@click.argument("name", metavar="MODEL")
@click.option("--tools", type=Path, required=True)
@click.option("--rounds", default=5)
@click.option("--only", type=click.Choice(ROWS), multiple=True)
def main(name: str, tools: Path, rounds: int, only: tuple[str, ...]) -> None:
    bench = Bench(fetch_with_progress(parse_reference(name), offline=False), tools, rounds)
    with closing(bench.assistant):
        print(f"{name} on {bench.assistant.engine.load(Job()).placement}\n\n{HEADER}")
        for row in only or ROWS:
            getattr(bench, row.replace("-", "_"))()


if __name__ == "__main__":
    main()
