"""Choosing among the passages that words and meaning have found."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TypeVar

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.client import Helpers, helpers
from eagle_tui.library.figures import figure_asked
from eagle_tui.library.passages import QUOTED, UNDER, Passage
from eagle_tui.library.search import WordSearch, search_among
from eagle_tui.library.vectors import Similarities, as_read
from eagle_tui.system.jobs import Job

_Result = TypeVar("_Result")

# `benchmarks/search.py fit` gives the weights of a hit's signs: without the helpers, before the
# reranker, and after it. A score is then the logarithm of a hit's odds against the others.
BY_WORDS = {"bm25": 2.7, "strength": 3.8, "has_figure": 2.5, "is_first": 0.8}
BY_MEANING = {
    "bm25": 2.1,
    "strength": 2.1,
    "similarity": 13.9,
    "has_figure": 1.7,
    "figures": 0.9,
    "is_first": 0.6,
}
BY_RERANKER = {
    "bm25": 1.1,
    "strength": 0.3,
    "similarity": 6.7,
    "has_figure": 1.7,
    "figures": 0.9,
    "is_first": 0.5,
    "is_quoted": -0.4,
    "fit": 1.6,
}

# So many come from words and from meaning each, and so many of them go to the reranker.
_GATHERED, RERANKED = 30, 12
_MOST_EMBEDDED = 40  # of passages that are in no index
_LONGEST_QUESTION = 500
_UNRELATED = 0.1  # a similarity. No answer in the tuning households lay below it.
# So few words are no question but a name or a code, such as A+, whose spelling the helpers blur.
_MOST_KEYWORDS, _EXACT_BONUS = 3, 10
_LOWEST_LOGIT = -12
_MOST_FIGURES = 12
_QUOTED_WEIGHT = 0.5  # what a mail quotes is often what it corrects
_LAST_LATIN_LETTER = "\u024f"

_TOKEN = re.compile(r"[-\u2212]?\d(?:[.,]?\d)*|\w+|[^\w\s.,:;!?'\"()\[\]|*\u2010-\u2027-]")
_ARTICLES = ("an", "the")  # "a" may be a name, as in "Plan A"
_FEWEST_WORDS_OF_A_COPY = 8


@dataclass(frozen=True)
class Hit:
    """A passage with the signs that it answers. `label` names its file for the helpers.

    `has_figure` is for the sort that was asked, and `fit` is `relevance` on the scale of a score.
    It stays equal to itself as the helpers fill it in.
    """

    row: int
    label: str
    passage: Passage
    bm25: float
    strength: float
    similarity: float | None = field(compare=False)
    is_first: bool
    has_figure: bool
    relevance: float | None = field(default=None, compare=False)
    fit: float = field(default=0, compare=False)
    score: float = field(default=0, compare=False)

    @property
    def is_quoted(self) -> bool:
        return self.passage.heading.endswith(QUOTED)

    @property
    def figures(self) -> float:
        return math.log1p(min(len(re.findall(r"\d+", self.passage.body)), _MOST_FIGURES))

    @property
    def as_read(self) -> str:
        return as_read(self.label, self.passage.text)


class Ranker:
    """For one question. If the helpers fail, words go on, and `failure` says why."""

    def __init__(self, question: str, job: Job) -> None:
        self.question, self.failure, self._job = question, "", job
        self._asked = question[:_LONGEST_QUESTION]
        self._helpers = helpers() if _is_latin(self._asked) else None
        self.vector = self._helped(lambda models: models.embed([self._asked], job)[0])

    def gathered(
        self,
        words: WordSearch,
        meaning: Similarities,
        limit: int,
        described: Callable[[int], tuple[str, Passage, bool]],
    ) -> list[Hit]:
        """`described` gives a row's label, its passage, and whether that opens its file."""
        count, figure, hits = max(_GATHERED, 2 * limit), figure_asked(self._asked), []
        bm25 = words.best(count)
        for row in dict.fromkeys([*bm25, *meaning.best(count)]):
            label, passage, is_first = described(row)
            weight = _QUOTED_WEIGHT if passage.heading.endswith(QUOTED) else 1
            has_figure = bool(figure and figure.search(passage.body))
            signs = bm25.get(row, 0) * weight, words.strength(row), meaning.of(row)
            hits.append(Hit(row, label, passage, *signs, is_first, has_figure))
        return hits

    def hits_among(self, passages: Sequence[Passage], label: str) -> list[Hit]:
        """Of passages that are in no index. Only the likeliest and the first are embedded."""
        with search_among(passages, self.question) as words:
            likeliest = dict.fromkeys([*words.best(_MOST_EMBEDDED // 2), *range(len(passages))])
            rows = sorted(islice(likeliest, _MOST_EMBEDDED))
            values = self._similarities([as_read(label, passages[row].text) for row in rows])
            meaning = Similarities(rows[: len(values)], values)
            return self.gathered(words, meaning, 0, lambda row: (label, passages[row], row == 0))

    def ranked(self, hits: Sequence[Hit], limit: int) -> list[Hit]:
        """The best first, without copies."""
        by_words = self._scored((hit for hit in hits if hit.strength), BY_WORDS)
        waiting = [hit for hit in by_words if hit.similarity is None][: max(limit, RERANKED // 2)]
        values = self._similarities([hit.as_read for hit in waiting])
        embedded = [hit for hit in hits if hit.similarity is not None]
        embedded += [replace(hit, similarity=x) for hit, x in zip(waiting, values, strict=False)]
        related = (hit for hit in embedded if hit.strength or (hit.similarity or 0) > _UNRELATED)
        distinct = _without_copies(self._scored(related, BY_MEANING), whole=True)
        likeliest = list(islice(distinct, max(limit, RERANKED)))
        texts = [hit.as_read for hit in likeliest]
        logits = self._helped(lambda models: models.rerank(self._asked, texts, self._job))
        best = self._scored(_with_logits(likeliest, logits), BY_RERANKER) if logits else by_words
        return list(islice(_without_copies(best), limit))

    def _scored(self, hits: Iterable[Hit], weights: dict[str, float]) -> list[Hit]:
        bonus = _EXACT_BONUS * (len(self._asked.split()) <= _MOST_KEYWORDS)

        def scored(hit: Hit) -> Hit:
            score = sum(weight * float(getattr(hit, sign)) for sign, weight in weights.items())
            return replace(hit, score=score + bonus * (hit.strength == 1))

        return sorted(map(scored, hits), key=lambda hit: -hit.score)

    def _similarities(self, texts: list[str]) -> list[float]:
        vectors = self._helped(lambda models: models.embed(texts, self._job))
        if vectors is None or self.vector is None:
            return []
        return list(map(float, vectors @ self.vector))

    def _helped(self, work: Callable[[Helpers], _Result]) -> _Result | None:
        try:
            return work(self._helpers) if self._helpers else None
        except CancelledError:
            raise
        except EagleError as error:
            self._helpers, self.failure = None, str(error)
            return None


def _is_latin(question: str) -> bool:
    """The helpers know English. To them, all text in another script, or in none, is alike."""
    letters = list(filter(str.isalpha, question))
    return 2 * sum(letter <= _LAST_LATIN_LETTER for letter in letters) > len(letters)


def _with_logits(hits: Sequence[Hit], logits: Sequence[float]) -> Iterator[Hit]:
    """A reply fits as well as what it quotes, since it seldom repeats what it is about."""
    pairs = list(zip(hits, logits, strict=True))
    for hit, logit in pairs:
        quotation = f"{hit.passage.heading}{UNDER}{QUOTED}"
        best = max([logit, *(x for other, x in pairs if other.passage.heading == quotation)])
        yield replace(hit, relevance=logit, fit=math.log(max(best - _LOWEST_LOGIT, 0.2)))


def _without_copies(hits: Iterable[Hit], *, whole: bool = False) -> Iterator[Hit]:
    """A better hit holds all of a copy's words, in their order. One other word makes a version.

    Headings count if it must be a `whole` copy, or if it is too short to mean much without them.
    """
    kept = list[str]()
    for hit in hits:
        body, text = _spelt(hit.passage.body), _spelt(hit.passage.text)
        own = text if whole or len(body.split()) < _FEWEST_WORDS_OF_A_COPY else body
        if not any(own in each for each in kept):
            kept.append(text)
            yield hit


def _spelt(text: str) -> str:
    return f" {' '.join(w for w in _TOKEN.findall(text.casefold()) if w not in _ARTICLES)} "
