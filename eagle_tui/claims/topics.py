"""What an English prompt is about and asks for. Its words alone tell, whatever the model.

`benchmarks/topics.py` fits the weights, and must be run again when the features change.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import combinations, pairwise

import msgspec
import numpy as np

from eagle_tui.text import SENTENCE_END

TOPICS = ("personal", "changing", "dose")
TOPICS_FILE, KINDS_FILE = "topics-1.json", "kinds-1.json"
_CHARACTERS_AT_EACH_END = 200
_LETTER_RUN = 4
_DOSE_FROM, _UNKNOWABLE_FROM = 0.4, 0.5
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_YEAR = re.compile(r"1\d{3}|20[0-2]\d")
_ASKING = frozenset(["how", "what", "when", "where", "which", "who", "whose", "why"])
_DRUG_ENDING = re.compile(
    r"\w\w(?:azoline|olol|pril|sartan|statin|m[yi]cin|cill?in|cycline|azole|oxacin|[ae]pam|zolam"
    r"|oxetine|triptan|[dz]ipine|apine|profen|proxen|caine|[ai]sone|olone|[io]vir|[iu]mab|tidine"
    r"|[aiy]zine|[ir]amine|parin|formin|glutide|setron|codone|fenac|coxib|oxicam|[ae]mol|terol"
    r"|semide|thiazide|ectin|afil|lukast|gliptin|triptyline|idone|dronate)$"
)
_OF_MEDICINE = frozenset(["DRUG", "DOSE", "PILL"])
_SPELLED_OUT = {f"{word}s": [word, "is"] for word in _ASKING}


@dataclass(frozen=True)
class WordModel:
    """`classes` has a name in capitals for a word that stands for others, and each other common
    word as itself. A feature has a weight for each of the `labels`, in hundredths of the log-odds.
    """

    classes: dict[str, str]
    bias: tuple[float, ...]
    weights: dict[str, tuple[int, ...]]
    labels: tuple[str, ...] = TOPICS

    def __call__(self, question: str) -> dict[str, float]:
        found = {k: v for k, v in features(question, self.classes).items() if k in self.weights}
        weights = np.reshape([self.weights[name] for name in found], (-1, len(self.labels))) / 100
        odds = np.exp(np.array([*found.values()]) @ weights + self.bias)  # against none of them
        return dict(zip(self.labels, (odds / (1 + odds.sum())).tolist(), strict=True))


def topics_of(question: str) -> dict[str, float]:
    """The chance that it asks about the user's own affairs, a fact that changes, or a dose."""
    return _shipped(TOPICS_FILE)(question)


def kinds_of(question: str) -> dict[str, float]:
    """The chance of each kind of answer."""
    chances = _shipped(KINDS_FILE)(question)
    return chances | {"other": 1 - sum(chances.values())}


def likely_topic(chances: Mapping[str, float]) -> str | None:
    """The first two are often taken for each other, and neither gets a number, so they add up."""
    if chances["dose"] >= _DOSE_FROM:
        return "dose"
    if chances["personal"] + chances["changing"] < _UNKNOWABLE_FROM:
        return None
    return "personal" if chances["personal"] > chances["changing"] else "changing"


def features(question: str, classes: Mapping[str, str]) -> dict[str, float]:
    """Each family has length 1, so that none drowns another."""
    if len(question) > 2 * (end := _CHARACTERS_AT_EACH_END):  # a pasted text lies between
        question = f"{question[:end]}\n{question[-end:]}"
    words = words_of(question)
    whole = [_class_of(word, classes) for word in words]
    asked = [_class_of(word, classes) for word in words_of(question_in(question))]
    named, opening = sorted(filter(str.isupper, set(whole))), " ".join(asked[:2])
    families = (
        {*words, *map(" ".join, pairwise(words))},
        {f"~{first} {second}" for first, second in pairwise([*whole, "END"])},
        {f"^{' '.join(asked[:count])}" for count in (1, 2, 3, 4)},
        # "How much ... my" is another matter than "how do ... my".
        {f"{opening}>{word}" for word in asked[2:]},
        {f"={name}" for name in named} | {f"={min(whole.count('RARE'), 3)}"},
        {f"{first}&{second}" for first, second in combinations(named, 2)},
        {
            f"#{f' {word} '[start : start + _LETTER_RUN]}"
            for word in words
            for start in range(len(word) + 3 - _LETTER_RUN)
        },
    )
    return {name: len(each) ** -0.5 for each in families for name in sorted(each)}


def words_of(text: str) -> list[str]:
    words = list[str]()
    for token in _TOKEN.findall(text.casefold().replace("'", "").replace("\u2019", "")):
        if token.isdigit():
            token = "0000" if _YEAR.fullmatch(token) else "0"
        words += _SPELLED_OUT.get(token, [token])
    return words


def question_in(text: str) -> str:
    """Without the sentences and clauses that lead up to it."""
    sentences = [each for each in SENTENCE_END.split(text) if each.strip()] or [""]
    clauses = next((each for each in reversed(sentences) if "?" in each), sentences[-1]).split(",")
    asks = (i for i, each in enumerate(clauses) if _ASKING.intersection(words_of(each)[:1]))
    return ",".join(clauses[next(asks, 0) :])


def names_medicine(text: str) -> bool:
    """By its name, or by such a word as "tablet" or "dosage"."""
    classes = _shipped(TOPICS_FILE).classes
    return any(_class_of(word, classes) in _OF_MEDICINE for word in words_of(text))


def _class_of(word: str, classes: Mapping[str, str]) -> str:
    return classes.get(word) or ("DRUG" if _DRUG_ENDING.search(word) else "RARE")


@cache
def _shipped(name: str) -> WordModel:
    return msgspec.json.decode((files(__package__) / name).read_bytes(), type=WordModel)
