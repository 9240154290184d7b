"""The shared base: how sure the model was of its main claim, however chatty the rest is.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from eagle_tui.claims.words import FILLER, stem, stems_in
from eagle_tui.confidence.linear import Signals
from eagle_tui.confidence.signals.facts import are_alike
from eagle_tui.confidence.signals.tokens import CLAIM_WORDS, log_doubt, measured_word
from eagle_tui.messages import Observation, Token
from eagle_tui.text import SENTENCE_END

# Log-odds of being right, as `benchmarks/quick.py base` fitted them on four models of three makers.
WEIGHTS = {
    "rival_doubt": -0.497,
    "claim_entropy": -0.681,
    "claim_spread": 0.384,
    "sentence_spread": -0.499,
    "is_number": -0.769,
    "word_length": 0.173,
    "names": -0.312,
    "all_names_entropy": -0.46,
}
_BIAS = 0.645
_LEAST_SPREAD, _SAME_START = 0.005, 3


def claim_features(asked: str, answer: Observation, words: Sequence[re.Match[str]]) -> Signals:
    """The claim is the first names or numbers of the first sentence that adds `words`.

    A model that does not know spreads its chances over more tokens than it lists as rivals.
    """
    after = SENTENCE_END.search(answer.answer, words[0].end())
    end = after.start() if after else len(answer.answer)
    sentence = [word for word in words if word.end() <= end]
    names = [word for word in sentence if not word[0][0].islower()]
    claim = [(w[0], answer.tokens_in(*w.span())) for w in (names or sentence)[:CLAIM_WORDS]]
    every = [word for word in words if not word[0][0].islower()] or words
    entropies = (measured_word(w[0], answer.tokens_in(*w.span())).entropy for w in every)
    echoes = stems_in(asked)
    return {
        "rival_doubt": log_doubt(sum(_doubt_among_rivals(*each, echoes) for each in claim)),
        "claim_spread": math.log(_LEAST_SPREAD + max(sum(map(_spread, t)) for _, t in claim)),
        "sentence_spread": math.log(_LEAST_SPREAD + max(map(_spread, answer.tokens_in(0, end)))),
        "is_number": float(claim[0][0][0].isdigit()),
        "word_length": fmean(len(tokens) for _, tokens in claim),
        "names": math.log1p(len(names)),
        "all_names_entropy": fmean(map(math.sqrt, entropies)),
    }


def claim_log_odds(features: Signals) -> float:
    return _BIAS + sum(weight * features[name] for name, weight in WEIGHTS.items())


def _doubt_among_rivals(word: str, tokens: Sequence[Token], echoes: set[str]) -> float:
    """Without the chances that went to other ways of saying the same."""
    if not tokens:
        return 0.0

    def disputes(rival: str) -> bool:
        is_same = stem(rival or " ") in echoes or rival[:_SAME_START].lower() == start
        is_wording = rival.lower() in FILLER or (rival[:1].isalpha() and is_same)
        return are_alike(rival, word) and not is_wording

    (first, *later), start = tokens, word[:_SAME_START].lower()
    wording = sum(math.exp(chance) for text, chance in first.rivals if not disputes(text.strip()))
    doubt = max(math.log(max(1 - wording, 1e-6)) - first.logprob, 0)
    return doubt - sum(token.logprob for token in later)


def _spread(token: Token) -> float:
    """The chance of all those that are too unlikely to be listed."""
    return max(1 - math.exp(token.logprob) - sum(math.exp(each) for _, each in token.rivals), 0)
