"""Eagle and its peers in turn, on the same file, threads and prompts.

uv run python benchmarks/speed.py MODEL --tools FOLDER_WITH_LLAMA_BENCH_AND_LLAMA_SERVER
"""

import asyncio
import random
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
from peers import Peers
from ratios import HEADER, report
from timing import Timed, timed

from eagle_tui.answering.assistant import Assistant
from eagle_tui.chat.events import Host
from eagle_tui.chat.session import ChatSession
from eagle_tui.chat.settings import ChatSettings
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Attachment, from_assistant, from_user
from eagle_tui.models.reference import parse_reference
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.built_in import hardest_questions
from eagle_tui.questions.question_files import read_questions
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.host import default_threads
from gguf_bridge.model import Weights
from gguf_bridge.placement import Placement

STORY = "Write a long story about a dragon, in ten paragraphs."
WORDS = ("river", "stone", "light", "house", "green", "winter", "road", "paper", "bird", "cloud")
NAMES = ("Ada", "Ben", "Clara", "Dev", "Elena", "Femi", "Greta", "Hugo")
CHORES = ("mended the fence", "painted the shed", "cleared the drain", "pruned the apple tree")
QUESTIONS = tuple(f"Who did job {number}?" for number in (7, 52, 23, 38, 15))
ROWS = ("reading", "writing", "writing-on", "writing-deep", "document", "chat", "best-of")
READ, WRITTEN, DEEP, TYPING_SECONDS, FACTS_IN_A_ROUND = 512, 96, 1500, 15, 10


def request(question: str, max_tokens: int, seed: int = 0) -> Request:
    settings = AnswerSettings(max_tokens=max_tokens, seed=seed)
    return Request((from_user(question),), settings, ScoreSettings())


def words(length: int, seed: int) -> str:
    """A token each."""
    return " ".join(random.Random(seed).choices(WORDS, k=length))


def logbook(path: Path, seed: int) -> Attachment:
    """An invented document, with as many lines as fit into 1,500 tokens."""
    draw, text, number = random.Random(seed), "", 0
    with closing(Weights(GGUFFile(path), Placement(DEEP), repack=False)) as model:
        while True:
            number, who, what = number + 1, draw.choice(NAMES), draw.choice(CHORES)
            line = f"Job {number}: {who} {what}, and was paid {draw.randint(10, 99)} pounds.\n"
            if len(model.vocabulary.tokenize(text + line)) > DEEP:
                return Attachment(f"{seed}-jobs.txt", text)
            text += line


def about(document: Attachment) -> Request:
    return replace(request("?", 48), messages=(from_user(document, QUESTIONS[0]),))


def continued(last: Request, answer: str, question: str) -> Request:
    return replace(last, messages=(*last.messages, from_assistant(answer), from_user(question)))


class Bench:
    def __init__(self, model: ModelFile, tools: Path, rounds: int, facts: list[str]) -> None:
        self.model, self.rounds, self.facts = model, range(rounds), facts
        self.peers = Peers(tools, model.path, default_threads())
        # Given its threads, an idle engine does not measure itself while a peer is being timed.
        self.assistant = Assistant(model, replace(ChatSettings().engine, threads=default_threads()))

    def ask(self, asked: Request) -> Timed:
        return timed(self.assistant, asked)

    def reading(self) -> None:
        pairs = []
        self.ask(request(words(100, -1), 1))  # llama-bench warms up too
        for seed in self.rounds:
            ours = self.ask(request(f"{seed} {words(READ - 8, seed)}", 1))
            theirs = self.peers.bench(depth=ours.result.timing.cached_tokens, read=ours.tokens_read)
            pairs.append((ours.tokens_read / ours.tokens[0], theirs))
        report(f"Reading {ours.tokens_read} tokens", "tok/s", pairs, "`llama-bench`")

    def writing(self, before: str = "") -> None:
        answers = [self.ask(request(before + STORY, WRITTEN, seed)) for seed in self.rounds]
        depth = answers[0].result.timing.prompt_tokens
        theirs = self.peers.benches(len(answers), depth=depth, written=WRITTEN)
        pairs = list(zip((each.tokens_per_second for each in answers), theirs, strict=True))
        report(f"Writing after {depth:,} tokens", "tok/s", pairs, "`llama-bench`")

    def writing_on(self) -> None:
        """As far in as an ordinary chat's third answer."""
        self.writing(f"{words(300, 0)}\nNow leave all that aside. ")

    def writing_deep(self) -> None:
        self.writing(f"{logbook(self.model.path, 0).text}\nNow leave all that aside. ")

    def document(self) -> None:
        """The server writes as many tokens as Eagle did, so that neither gains by saying less."""
        with_rating, without = [], []
        with self.peers.server() as server:
            self.ask(hello := request("Hello", 1))
            server.ask(hello)
            for seed in self.rounds:
                asked, answers = about(logbook(self.model.path, seed + 1)), list[Timed]()
                theirs, seconds = asked, 0.0
                for following in (*QUESTIONS[1:], "?"):
                    answers.append(self.ask(asked))
                    asked = continued(asked, answers[-1].result.best.answer, following)
                for ours, following in zip(answers, (*QUESTIONS[1:], "?"), strict=True):
                    times, answer = server.ask(theirs, exactly=len(ours.tokens) + 1)
                    theirs, seconds = continued(theirs, answer, following), seconds + times[-1]
                with_rating.append((sum(each.whole for each in answers), seconds))
                without.append((sum(each.to_verdict for each in answers), seconds))
        report("A document and five questions, to each verdict", "s", without, "`llama-server`")
        report("The same, with each self-rating", "s", with_rating, "`llama-server`")

    def chat(self) -> None:
        pairs = []
        with self.peers.server() as server:
            server.ask(request("Hello", 1))
            for seed in self.rounds:
                document = logbook(self.model.path, seed + 100)
                ours = asyncio.run(self._to_first_word(document))
                pairs.append((ours, server.ask(about(document), exactly=1)[0][0]))
        report("Enter to the first word, 15 s after attaching", "s", pairs, "`llama-server`")

    def best_of(self) -> None:
        verdicts, wholes = [], []
        self.ask(request("Hello", 1))
        for number in self.rounds:
            facts = self.facts[number * FACTS_IN_A_ROUND :][:FACTS_IN_A_ROUND]
            asked = [request(fact, 200, 5 * seed) for seed, fact in enumerate(facts)]
            five, one = ([self.ask(replace(r, count=count)) for r in asked] for count in (5, 1))
            verdicts.append((sum(a.to_verdict for a in five), sum(a.to_verdict for a in one)))
            wholes.append((sum(a.whole for a in five), sum(a.whole for a in one)))
        report("Best of five on facts, to the verdict", "s", verdicts, "one answer", is_cost=True)
        report("The same, with the self-ratings", "s", wholes, "one answer", is_cost=True)

    async def _to_first_word(self, document: Attachment) -> float:
        session = ChatSession(ChatSettings(private=True), Host(lambda _event: None))
        with closing(session):
            session.model.use(self.model)
            session.model.load()
            while session.model.info is None:
                await asyncio.sleep(0.1)
            session.expect("", (document,))
            await asyncio.sleep(TYPING_SECONDS)
            started = time.perf_counter()
            session.ask(QUESTIONS[0], (document,))
            while session.live and not session.live.answers[0]:
                await asyncio.sleep(0.005)
            return time.perf_counter() - started


@click.command()
@click.argument("name", metavar="MODEL")
@click.option("--tools", type=Path, required=True)
@click.option("--rounds", default=3)
@click.option("--only", type=click.Choice(ROWS), multiple=True)
@click.option("--facts", type=Path, help="A question file, for best of five.")
def main(name: str, tools: Path, rounds: int, only: tuple[str, ...], facts: Path | None) -> None:
    model = fetch_with_progress(parse_reference(name), offline=False)
    questions = read_questions([facts]) if facts else hardest_questions()
    print(f"{name}, with {default_threads()} threads\n\n{HEADER}")
    for row in only or ROWS:
        bench = Bench(model, tools, rounds, [each.prompt for each in questions])
        with closing(bench.assistant):
            getattr(bench, row.replace("-", "_"))()


if __name__ == "__main__":
    main()
