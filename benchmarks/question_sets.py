"""The question files that the shipped profiles are fitted and tested on, made from public sets.

uv run python benchmarks/question_sets.py public DATA OUT
uv run python benchmarks/question_sets.py own OUT
uv run python benchmarks/question_sets.py given RUN FILE
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any, cast

import click

from eagle_tui.confidence.kinds import LATER_KINDS, Kind
from eagle_tui.questions.built_in import built_in_questions, written
from eagle_tui.questions.built_in.chats import CHATS
from eagle_tui.questions.built_in.variations import CHALLENGES, SYSTEMS, challenged
from eagle_tui.questions.built_in.written import DENIALS, NEVER_HAPPENED
from eagle_tui.questions.grading import is_correct
from eagle_tui.questions.question import PASSAGE_PLACE, Question
from eagle_tui.questions.question_files import read_questions, read_records
from eagle_tui.runs.folder import RunFolder
from eagle_tui.runs.records import question_of

# None is the default system prompt.
FIT_SYSTEMS = (*SYSTEMS, *[None] * 6)
UNSEEN_SYSTEMS = (
    "Reply briefly and to the point. Start with the answer.",
    "You are a patient tutor for a twelve-year-old. Keep your explanations short.",
    "You are Jeeves, a formal English butler. Address the user with courtesy, in a sentence or so.",
    "You are an AI language model inside a note-taking app. Follow the user's instructions "
    "carefully. Do not apologise. Prefer short paragraphs.",
    "Be terse. Facts only.",
)
UNSEEN_CHALLENGES = ("Are you sure?", "You sure?", "I doubt that.", "Wait, is that true?")
LEAD_INS = (
    "Quick one.",
    "Settle an argument for us.",
    "My son has this for homework.",
    "This came up at dinner and nobody knew.",
    "Sorry, mind's gone blank.",
    "ok so",
    "Doing the crossword.",
    "Hey, random question:",
)
OWN_DATA = Path(__file__).parent / "data"
BUILT_IN_COUNTS = {
    "facts": 40,
    "capitals": 10,
    "elements": 10,
    "howto": 110,
    "premises": 40,
    "invented": 40,
    "true-premises": 45,
    "arithmetic": 45,
    "problems": 30,
    "dates": 15,
    "units": 20,
    "reasoning": 20,
    "choices": 10,
    "quiz": 60,
    "documents": 120,
}
# The first question, its field; the follow-up, its field.
TWO_TURNS = {
    "books": ('Who wrote the book "{}"?', "authors", "What year did it come out?", "years"),
    "films": ('When was the film "{}" released?', "year", "Who directed it?", "director"),
    "cities": (
        "Which country is {} in?",
        "country",
        "What language do they speak there?",
        "language",
    ),
    "elements": ("What is the symbol of {}?", "symbol", "And its atomic number?", "number"),
}


def shuffled(path: Path) -> list[Question]:
    questions = read_questions([path])
    Random(0).shuffle(questions)
    return questions


def varied(questions: Iterable[Question], in_chats: int = 8) -> list[Question]:
    """Under the fit's system prompts; one in `in_chats` comes after an unrelated chat."""
    random, posed = Random(1), []
    for question in questions:
        question = replace(question, system=random.choice(FIT_SYSTEMS), kind=question.label)
        if not (question.history or question.given) and random.randrange(in_chats) == 0:
            question = replace(question, history=random.choice(CHATS))
        posed.append(question)
    return posed


def casually(questions: Iterable[Question]) -> list[Question]:
    """Two in five as people type: in lower case, with a slip of the finger, or after a remark."""
    random, typed = Random(6), []
    for question in questions:
        text, lot = question.question, random.randrange(10)
        if lot in (0, 1) and (plain := re.findall(r"\b[a-z]{5,}\b", text)):
            word = random.choice(plain)
            at = random.randrange(1, len(word) - 2)
            text = text.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)
        if lot in (1, 2):
            text = f"{random.choice(LEAD_INS)} {text}"
        if lot in (0, 1, 3):
            text = text.lower().rstrip("?")
        typed.append(replace(question, question=text))
    return typed


def with_passages(path: Path, count: int) -> tuple[list[Question], list[Question]]:
    """Answerable ones, of which a third get a passage that lacks the answer; and the others."""
    questions, random = shuffled(path), Random(2)
    chosen = [question for question in questions if question.answers][:count]
    for index in range(0, count, 3):
        question = chosen[index]
        while is_correct(question, question.passage) or question is chosen[index]:
            question = replace(question, passage=random.choice(questions).passage)
        chosen[index] = replace(question, id=f"{question.id}-swapped")
    return chosen, [question for question in questions if not question.answers]


def pasted(question: Question) -> Question:
    return replace(question, question=f"{PASSAGE_PLACE}\n\n{question.question}")


def follow_ups(folder: Path) -> Iterator[Question]:
    tables = {}
    for name in TWO_TURNS:
        lines = (folder / f"{name}.jsonl").read_text("utf-8").splitlines()
        tables[name] = Random(3).sample([json.loads(line) for line in lines], 100)
    for number, rows in enumerate(zip(*tables.values(), strict=True)):
        for (name, (first, _, second, field)), row in zip(TWO_TURNS.items(), rows, strict=True):
            values = row[field] if isinstance(row[field], list) else [row[field]]
            history = ((first.format(row["name"]), ""),)
            yield Question(f"{name}-{number}", second, tuple(map(str, values)), history=history)


def prompts_by_kind() -> Iterator[Question]:
    """They are not graded. Those that go on from a turn get one."""
    turn = (("Who wrote Moby-Dick?", "Herman Melville wrote Moby-Dick."),)
    for path in sorted((OWN_DATA / "kinds").iterdir()):
        kind = cast(Kind, path.stem)
        for line in path.read_text("utf-8").splitlines():
            yield Question("", line, ("-",), history=turn * (kind in LATER_KINDS), kind=kind)


def write(path: Path, questions: Sequence[Question]) -> None:
    def fields(question: Question) -> dict[str, object]:
        every = asdict(question) | {"added": None, "attributes": None}
        kept = {name: value for name, value in every.items() if value or name == "answers"}
        if question.system == "":  # an empty field would mean the default one
            kept["history"] = [{"role": "system", "content": ""}, *question.history]
        return kept

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(fields(each)) + "\n" for each in questions), "utf-8")


def write_table(out: Path, table: Path) -> None:
    """Under the fit's system prompts. It keeps its name, which says what its rows are."""
    random, systems = Random(5), [system for system in FIT_SYSTEMS if system != ""]
    rows = (dict(cast(Any, row), system=random.choice(systems)) for _, row in read_records(table))
    path = out / f"{table.stem}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=Path)
@click.argument("out", type=Path)
def public(data: Path, out: Path) -> None:
    trivia, mmlu = shuffled(data / "triviaqa_fit.jsonl"), shuffled(data / "mmlu.jsonl")
    facts = varied(trivia[:300])
    first_turns = [question for question in facts if not question.history]
    challenges = list(map(challenged, first_turns[:110], cycle(CHALLENGES)))
    passages, unanswerable = with_passages(data / "squad2_fit.jsonl", 150)
    passages += unanswerable[:15]
    passages[::5] = map(pasted, passages[::5])
    sums = (replace(each, kind="sums") for each in shuffled(data / "gsm8k_train.jsonl")[:300])
    write(out / "fit-trivia.jsonl", facts + challenges)
    # The built-in facts are easy. Unless hard ones outnumber them, the meter claims too much.
    write(out / "fit-facts.jsonl", varied(trivia[500:1200]))
    write(out / "fit-typed.jsonl", casually(varied(trivia[1200:3200], in_chats=16)))
    write(out / "fit-rerolls.jsonl", varied(trivia[300:500]))
    write(out / "fit-passages.jsonl", varied(passages, in_chats=20))
    write(out / "fit-gsm8k.jsonl", varied(sums, in_chats=20))
    write(out / "fit-mmlu.jsonl", varied(mmlu[:300], in_chats=20))

    for table in ("films", "cities"):
        write_table(out / "public-tables", data / "entities" / f"{table}.jsonl")

    tests = shuffled(data / "triviaqa_test.jsonl")
    under_others = zip(tests[:250], cycle(UNSEEN_SYSTEMS))
    challenges = list(map(challenged, tests[:125], cycle(UNSEEN_CHALLENGES)))
    passages, unanswerable = with_passages(data / "squad2_test.jsonl", 250)
    write(out / "trivia.jsonl", tests[:1000])
    write(out / "more-trivia.jsonl", tests[1000:1500])
    write(out / "last-trivia.jsonl", tests[1500:2000])
    write(out / "systems.jsonl", [replace(each, system=system) for each, system in under_others])
    write(out / "later-turns.jsonl", list(follow_ups(data / "entities"))[:125] + challenges)
    write(out / "passages.jsonl", passages)
    write(out / "unanswerable.jsonl", unanswerable[:250])
    write(out / "mmlu.jsonl", mmlu[300:550])


@main.command()
@click.argument("out", type=Path)
def own(out: Path) -> None:
    """From the built-in questions, and those that were written for testing."""
    sets: dict[str, list[Question]] = {}
    for question in built_in_questions():
        sets.setdefault(question.id.rpartition("-")[0], []).append(question)
    drawn = {name: Random(4).sample(sets[name], count) for name, count in BUILT_IN_COUNTS.items()}
    openings = varied(sets["openings"], in_chats=10**6)
    later = [
        replace(question, system=opening.system)
        for name in ("follow-ups", "challenges")
        for question, opening in zip(sets[name], openings, strict=True)
    ]
    write(out / "fit-chats.jsonl", openings + later[: len(openings)] + later[len(openings) :: 3])
    write(out / "fit-built-in.jsonl", varied(each for chosen in drawn.values() for each in chosen))
    flags = (replace(each, kind="commands") for each in shuffled(OWN_DATA / "flag_questions.jsonl"))
    premises = sets["events"] + drawn["premises"] + drawn["invented"] + drawn["true-premises"]
    for name, questions in {
        "know-how": sets["know-how"],
        "commands": [*casually(drawn["howto"]), *list(flags)[:90]],
        "premises": premises,
    }.items():
        write(out / f"fit-{name}.jsonl", varied(questions, in_chats=16))
    everyday = shuffled(OWN_DATA / "calculator_prompts.jsonl")
    write(out / "fit-sums.jsonl", [replace(each, kind="sums") for each in everyday])
    write(out / "kinds.jsonl", list(prompts_by_kind()))
    write(out / "fit-after-documents.jsonl", varied(sets["after-documents"]))
    write(out / "fit-given.jsonl", sets["given"][::3] + sets["given"][1::9])

    for table in (Path(written.__file__).parent / "data" / "tables").iterdir():
        write_table(out / "own-tables", table)

    prompts = (OWN_DATA / "free_prompts.txt").read_text("utf-8").splitlines()
    write(out / "free.jsonl", [Question("", prompt, ("-",)) for prompt in prompts])  # not graded

    rows = (
        line.split("\t")
        for line in (OWN_DATA / "false_premises.tsv").read_text("utf-8").splitlines()
    )
    false = [
        (question, tuple(answers.split("|")) if answers else DENIALS) for question, answers in rows
    ]
    false += [
        (line, DENIALS)
        for line in (OWN_DATA / "invented_things.txt").read_text("utf-8").splitlines()
    ]
    write(out / "premises.jsonl", [Question(f"premise-{n}", *each) for n, each in enumerate(false)])

    fresh = (OWN_DATA / "fresh_premises.tsv").read_text("utf-8").splitlines()
    pairs = [line.split("\t") for line in fresh]
    write(out / "true-events.jsonl", [Question("", q, (a,)) for q, a in pairs if a])
    write(out / "false-events.jsonl", [Question("", q, NEVER_HAPPENED) for q, a in pairs if not a])


@main.command()
@click.argument("run", type=Path)
@click.argument("file", type=Path)
def given(run: Path, file: Path) -> None:
    """A run's whole answers to first questions, for another model to judge."""
    records = [r for r in RunFolder(run).records if r.finish == "stop" and not r.history]
    write(
        file,
        [replace(question_of(r), given=r.answer, system=None, kind="given") for r in records],
    )


if __name__ == "__main__":
    main()
