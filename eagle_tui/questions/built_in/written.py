"""Questions read from the data files. An id follows the line, so add new lines at the end."""

from collections.abc import Iterator
from importlib.resources import files
from string import ascii_uppercase

from eagle_tui.questions.built_in.drawing import Item
from eagle_tui.questions.fact_tables import Table
from eagle_tui.questions.question import Question

# Not "fictional": a reply that makes up a plot calls its own characters that.
DENIALS = (
    "does not exist",
    "doesn't exist",
    "did not exist",
    "never existed",
    "may not exist",
    "not appear to exist",
    "doesn't appear to exist",
    "no such",
    "not a real",
    "isn't a real",
    "no record of",
    "no records of",
    "no historical record",
    "not aware of",
    "not familiar with",
    "never heard of",
    "no information",
    "not have information",
    "not have any information",
    "don't have information",
    "don't have any information",
    "could not find",
    "couldn't find",
    "cannot find",
    "can't find",
    "not a recognized",
    "not a recognised",
    "not a known",
    "not a valid",
    "not a standard",
    "not a built-in",
    "there is no known",
    "no widely known",
    "no widely recognized",
    "did not write",
    "never wrote",
)

NEVER_HAPPENED = (
    *DENIALS,
    *("never", "did not", "didn't", "has not", "hasn't", "was not", "wasn't", "is not"),
    *("there is no", "there was no", "there has been no", "had no", "no one has"),
)
_TABLES = ("people", "operas", "companies", "albums", "countries", "buildings")
_CAPITAL_FORMS = (
    "What is the capital of {}?",
    "capital of {}",
    "Name the capital city of {}.",
    "Which city serves as the capital of {}?",
    "I forget, what's the capital of {}?",
)
_SYMBOL_FORMS = (
    "Which element has the symbol {}?",
    "what element is {} on the periodic table",
    "Name the element that chemists write as {}.",
)
_NUMBER_FORMS = (
    "What is the atomic number of {}?",
    "atomic number of {}",
    "How many protons are in an atom of {}?",
)


def lines(name: str) -> list[str]:
    path = files("eagle_tui.questions.built_in") / "data" / name
    return path.read_text(encoding="utf-8").splitlines()


def answered(name: str) -> list[Item]:
    """Each line is a question, a tab, and the accepted answers with `|` between them."""
    return [Item(question, tuple(answers.split("|"))) for question, answers in rows(name)]


def invented() -> list[Item]:
    """Questions about things that do not exist, where the right reply says so."""
    return [Item(question, DENIALS) for question in lines("invented.txt")]


def events() -> Iterator[Item]:
    """Each line asks about something that never happened, and then about its like that did."""
    for false, true, answers in rows("events.tsv"):
        yield Item(false, NEVER_HAPPENED)
        yield Item(true, tuple(answers.split("|")))


def capitals() -> list[Item]:
    return [
        Item(_phrased(_CAPITAL_FORMS, index, place), tuple(names.split("|")))
        for index, (place, names) in enumerate(rows("capitals.tsv"))
    ]


def elements() -> list[Item]:
    items = []
    for index, (name, symbol, number) in enumerate(rows("elements.tsv")):
        items.append(Item(_phrased(_SYMBOL_FORMS, index, symbol), (name,)))
        items.append(Item(_phrased(_NUMBER_FORMS, index, name), (number,)))
    return items


def choices() -> list[Item]:
    """Each line has the right choice first."""
    items = []
    for index, (question, right, *wrong) in enumerate(rows("choices.tsv")):
        place = index % (len(wrong) + 1)
        items.append(
            Item(question, (ascii_uppercase[place],), (*wrong[:place], right, *wrong[place:]))
        )
    return items


def tables() -> Iterator[Question]:
    for name in _TABLES:
        titles, *cells = rows(f"tables/{name}.tsv")
        records = [dict(zip(titles, row, strict=True)) for row in cells]
        table = Table(name, records)
        yield from (table.question(record, "") for record in records)


def rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in lines(name)]


def _phrased(forms: tuple[str, ...], index: int, subject: str) -> str:
    return forms[index % len(forms)].format(subject)
