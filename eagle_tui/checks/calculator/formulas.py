"""Arithmetic: a question that is a formula, or one for which the model is to write a formula."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from eagle_tui.checks.calculator.arithmetic import numeral, shown, typeset, worked_out
from eagle_tui.checks.calculator.mentions import Mentions, mentions_in
from eagle_tui.checks.calculator.working import Working
from eagle_tui.claims.words import FILLER, stem

NO_FORMULA = "none"
_AROUND = re.compile(
    r"^(?:(?:hey|hi|ok|quick|quickly|please|pls|can you|could you|tell me|what'?s|what|is|does|the"
    r"|how much|calculate|calc|convert|compute|work out|evaluate|a)"
    r"\b[ ,:]*)+|(?:[ ,?.=]|equals?|please)+$"
)
_IN_WORDS = {
    r"[$€£¥₹]| (?:dollars|euros)| (?:as an?|in|to) decimals?$": "",
    r"^(\S+%) off (?:of )?(\S+)$": r"\2 - \1",
    r"square root of (\S+)|√ ?(\S+)|sqrt (?:of )?(\S+)": r"sqrt(\1\2\3)",
    r"cube root of (\S+)": r"\1^(1/3)",
    r" squared|²": "^2",
    r" cubed|³": "^3",
    r" (?:raised )?to the power(?: of)? | ?(?:\*\*|\^) ?": "^",
    r" ?(?:times|multiplied by|[x×*]|\bof\b) ?": " * ",
    r" ?(?:divided by|over|÷) ?": " / ",
    r" ?(?:plus|\+) ?": " + ",
    r"(?<=[\d)%]) ?(?:minus|[-\u2212]) ?": " - ",
}
_IDIOM = re.compile(r"\b(?:9/11|24/7|20/20|50/50|80/20|7[/-]11|9-5|\d{4}-\d{4}|(?:\d+-){2}\d+)\b")
_OPERATION = (
    "half|halve|halving|double|doubling|triple|tripling|twice|square|area|circumference|cube"
    "|annual|annually|yearly|monthly|weekly|hourly|(?:an?|per) U"
)
_ASKS_NUMBER = (
    r"how (?:much|many|long|far|old|fast|big|tall)|percent(?:age)?|average|mean|total|sum|add"
    r"|subtract|multiply|divided?|split|tip|area|perimeter|circumference|volume|bmi|calculate"
    r"|work out|difference between N|double|triple|halve|scale|altogether|ratio|away from|N of"
    r"|share|owe|per (?:head|person)|each\?|price|left\?"
)
_ASKS_MORE = (
    r"^(?:write|who|why|where|explain|list|compare|recommend|suggest|translate|summari[sz]e|is|are"
    r"|should|how (?:do|to|can))|which|what should i|does [^?]* mean|solve|median|binary|hex"
    r"|hexadecimal|octal|modulo|remainder|probability|odds|python|javascript|excel|sql|code|formula|T"
)
_ASKS_PERCENT = (
    r"(?:what|what's the|what is the|as an?|in|my|how many) percent(?:age)?|what %|margin"
)
_MOST_NUMBERS, _MOST_WORDS, _EXAMPLES = 8, 70, 3
_OPENINGS = ("", "sqrt", "ceil", "floor")
_MUCH_ALIKE = 0.4
_CONSTANTS = ("1", "2", "3", "4", "7", "12", "24", "52", "60", "100", "365", "703", "1000", "pi")
_NUMERAL = re.compile(r"[\d.]+(?:/\d+)?%?|pi")


class _Example(NamedTuple):
    question: str
    formula: str
    terms: dict[str, float]


@dataclass(frozen=True)
class Problem:
    """A question in words, with its `numbers` in plain digits, and the likest examples first."""

    question: Mentions
    text: str
    numbers: tuple[str, ...]
    examples: tuple[_Example, ...]
    likeness: float

    @property
    def opening(self) -> str:
        """Of an answer that the model goes on with."""
        worked = (f"Q: {each.question}\nA: {each.formula}\n" for each in self.examples[::-1])
        return f"{''.join(worked)}Q: {self.text}\nA:"

    @property
    def grammar(self) -> str:
        """It ends only once it has used the question's numbers, and has few others.

        The rules' parameter has a bit for each number that was used, and counts open brackets.
        """
        needed = list(dict.fromkeys(each for each in self.numbers if each != "1"))
        others = {str(len(self.numbers)), *_CONSTANTS} - set(needed)
        terms = [f'"{each}" after::set_bit({bit})' for bit, each in enumerate(needed)]
        terms += [f'"{each}" after::_' for each in sorted(others)]
        terms += [f'"{each}(" term::incr([8:10]) %if lt([8:10], 3)' for each in _OPENINGS]
        after = [f'"{each}" term::_' for each in (" + ", " - ", " * ", " / ", "^")]
        after.append('")" after::decr([8:10]) %if gt([8:10], 0)')
        after.append(f'"\\n" %if eq([0:10], {2 ** len(needed) - 1})')
        return (
            f'%llguidance {{"no_forcing": true}}\nstart: " " term::0 | " {NO_FORMULA}\\n"\n'
            f"term::_ : {' | '.join(terms)}\nafter::_ : {' | '.join(after)}"
        )

    @property
    def most_tokens(self) -> int:
        """A model that has lost its way would go on and on."""
        return len("".join(self.numbers)) + max(len(each.formula) for each in self.examples)

    def unfounded(self, formula: str) -> int:
        """Its numbers beyond the question's, or what any of the examples adds to its own."""
        extra = Counter(_NUMERAL.findall(formula)) - Counter(n.lstrip("-") for n in self.numbers)
        usual = Counter([str(len(self.numbers))])
        for each in self.examples:
            usual |= Counter(_NUMERAL.findall(each.formula)) - Counter(
                _NUMERAL.findall(each.question)
            )
        return (extra - usual).total()

    def working(self, formula: str) -> Working | None:
        in_percent = self.question.says(_ASKS_PERCENT) and formula.endswith("* 100")
        working = _working(formula, self.question, "%" * in_percent)
        may_be_negative = in_percent or self.question.says("temperature|balance|degrees")
        is_sum = re.search(r" [-+*/] |\^|sqrt", formula)
        if working and is_sum and (may_be_negative or working.result[0] != "-"):
            return working
        return None


def as_formula(question: Mentions) -> Working | None:
    """Of a question that is nothing else, such as "what's 15% of 80?"."""
    if _IDIOM.search(question.text):
        return None
    formula = _AROUND.sub("", _in_digits(question, keeps_fractions=True).lower())
    for words, sign in _IN_WORDS.items():
        formula = re.sub(words, sign, formula)
    formula, in_percent = re.subn(r" (?:as an?|in|to) (?:percent(?:age)?|%)$", " * 100", formula)
    is_sum = re.search(r"[\d)%] ?[-+*/^]|sqrt", formula)
    return _working(formula, question, "%" * in_percent) if is_sum else None


def as_problem(question: Mentions) -> Problem | None:
    """None unless it reads like a sum."""
    amounts = [each for each in question.amounts if not each.implied]
    fewest = 1 if question.says(_OPERATION) or any(each.sign == "$" for each in amounts) else 2
    if not fewest <= len(amounts) <= _MOST_NUMBERS or len(question.text.split()) > _MOST_WORDS:
        return None
    is_asked = question.says(_ASKS_NUMBER) or any(each.sign for each in amounts)
    if not is_asked or question.says(_ASKS_MORE):
        return None
    text = _in_digits(question)
    examples, rarity = _examples()
    terms = _weighed(_terms(question), rarity)

    def likeness(example: _Example) -> float:
        return sum(weight * example.terms.get(term, 0) for term, weight in terms.items())

    likest = sorted(examples, key=likeness, reverse=True)
    first, second = (each.formula == NO_FORMULA for each in likest[:2])
    if first and (second or likeness(likest[0]) > _MUCH_ALIKE):
        return None
    likest = [likest[0], *(each for each in likest[1:] if each.formula != NO_FORMULA)][:_EXAMPLES]
    numbers = tuple(numeral(each.value) + "%" * (each.sign == "%") for each in amounts)
    return Problem(question, text, numbers, tuple(likest), likeness(likest[0]))


def _working(formula: str, question: Mentions, sign: str) -> Working | None:
    formula = re.sub(r"(?<= / )\d+/[\d.]+", r"(\g<0>)", formula)
    if (value := worked_out(formula)) is None:
        return None
    is_money = any(each.sign == "$" for each in question.amounts) and not sign
    result = shown(value, is_money=is_money) + sign
    if is_money:
        formula = re.sub(
            r"(?<![\d.])\d+\.\d(?![\d%])", lambda n: _with_cents(n[0], question), formula
        )
    return Working(f"{typeset(formula)} = {result}", result, value)


def _with_cents(number: str, question: Mentions) -> str:
    prices = {each.value for each in question.amounts if each.sign == "$"}
    return number + "0" * (Fraction(number) in prices)


def _in_digits(question: Mentions, *, keeps_fractions: bool = False) -> str:
    """Such as "1.5 hours" for "an hour and a half"."""
    text = question.text
    for each in reversed([each for each in question.amounts if not each.implied]):
        (start, end), number = each.digits, numeral(abs(each.value))
        if keeps_fractions and re.fullmatch(r"\d+/\d+", text[start:end]):
            number = text[start:end].replace("/", " / " if len(question.amounts) == 1 else "/")
        unit = f" {each.unit}" if each.unit and end == each.end else ""
        text = text[:start] + number + unit + text[end:]
    return re.sub(r"(?<=\d) ?per ?cent\b", "%", text)


def _terms(question: Mentions) -> set[str]:
    """Its words and pairs of words, with each amount's sort in its place, and how many they are."""
    sorts = (each.sign or ("unit" if each.unit else "number") for each in question.amounts)
    units = (each.name for each in question.units)
    outline = re.sub("U", lambda _: next(units), question.outline)
    outline = re.sub("[NQ]", lambda _: f" #{next(sorts)} ", outline)
    words = [stem(word) for word in re.findall(r"#\S+|[a-z]+", outline)]
    named = (
        name for each in question.amounts if each.unit for name in (each.unit.name, each.unit.per)
    )
    signs = sorted(each.sign or "n" for each in question.amounts if not each.implied)
    pairs = map(" ".join, pairwise(words))
    return {*words, *pairs, *map(stem, filter(None, named)), f"#{''.join(signs)}#", str(len(signs))}


def _weighed(terms: set[str], rarity: dict[str, float]) -> dict[str, float]:
    weights = {term: rarity[term] for term in terms if term in rarity}
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


@cache
def _examples() -> tuple[list[_Example], dict[str, float]]:
    """And the weight of each of their terms."""
    lines = files(__package__).joinpath("examples.txt").read_text("utf-8").splitlines()
    rows = [line.rpartition(" => ")[::2] for line in lines if not line.startswith("#")]
    terms = [_terms(mentions_in(question, date.today())) for question, _ in rows]
    counts = Counter(term for each in terms for term in each)
    rarity = {
        term: math.log(1 + len(rows) / count) * _worth(term) for term, count in counts.items()
    }
    return [
        _Example(*row, _weighed(each, rarity)) for row, each in zip(rows, terms, strict=True)
    ], rarity


def _worth(term: str) -> float:
    """An example helps most if it has as many numbers as the question."""
    if term.isdigit():
        return 3
    return 0.3 if " " in term or term in FILLER else 1
