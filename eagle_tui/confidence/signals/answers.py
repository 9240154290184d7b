"""An answer as the numbers that a profile weighs.

Stored profiles depend on every definition here. To change one, add it under a new name.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eagle_tui.claims.agreement import agreeing_groups, stated_letter
from eagle_tui.claims.declining import declines
from eagle_tui.claims.numbers import NUMERAL
from eagle_tui.claims.words import new_words, stem, stems_in
from eagle_tui.confidence.eagle import eagle_score
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Signals, logit
from eagle_tui.confidence.signals.claim import ClaimWords, claim_of, earlier_answers, only_affirms
from eagle_tui.confidence.signals.main_claim import claim_features, claim_log_odds
from eagle_tui.confidence.signals.tokens import (
    CLAIM_WORDS,
    TOKEN_FEATURES,
    base_log_odds,
    log_doubt,
    measured_word,
    thinking_signals,
    token_features,
)
from eagle_tui.confidence.weighing import recomputed_sums
from eagle_tui.messages import Observation, SelfRating
from eagle_tui.text import SENTENCE_END

BASE = "claim_base"  # profiles of version 2 weigh "base"
SHARED_SIGNALS = (BASE, "base", *TOKEN_FEATURES)
RATING_SIGNAL = "self_rating"
OWN_SIGNALS: dict[Kind, tuple[str, ...]] = {
    "follow_ups": ("previous_base", "repeats"),
    "challenges": ("previous_base", "repeats"),
    "documents": ("claim_in_document", "question_in_document", "found_together"),
    "sums": ("number_doubt", "wrong_sum", "right_sums", "question_length"),
    "choices": ("choice_doubt", "choice_entropy"),
    "given": ("agrees", "agreed_base", "disputed_base"),
}
_NUMBER = re.compile(NUMERAL)
_MOST_SUMS_COUNTED = 3


def signals_of(exchange: Exchange, observation: Observation, kind: Kind) -> Signals:
    affirms = kind == "challenges" and only_affirms(observation.answer)
    thought = thinking_signals(exchange.asked, observation) if observation.thinking else {}
    if affirms and (previous := earlier_signals(exchange, observation, 1)):
        return previous | thought | {"previous_base": previous["base"], "repeats": 1.0}
    claim = claim_of(exchange, observation, kind)
    features = token_features(claim.words, observation.all_tokens)
    own = _READERS[kind](exchange, observation, claim) if kind in _READERS else {}
    first = base_log_odds(features)
    main = main_claim_features(observation, claim, features)
    return {
        BASE: claim_log_odds(main) if main else first,
        "base": first,
        **features,
        **own,
        **thought,
    }


def main_claim_features(
    answer: Observation, claim: ClaimWords, features: Signals
) -> Signals | None:
    """None where the words were copied, or an older release kept none of their rivals."""
    is_own = claim.source is None and not answer.thinking
    if not (is_own and claim.matches and any(token.rivals for token in answer.tokens)):
        return None
    return features | claim_features(claim.asked, answer, claim.matches)


def rating_log_odds(rating: SelfRating, k: int) -> float:
    """The EAGLE score crowds near the top, where log-odds spread it out."""
    eagle = eagle_score(rating.layer_logits, k, rating.maximum, rating.prompt)
    return logit(eagle.score / eagle.max)


def earlier_signals(exchange: Exchange, observation: Observation, back: int) -> Signals | None:
    """Of the answer that many turns ago, taken as a fact. None if it was not measured."""
    known = earlier_answers(exchange, observation)
    if not known[-back].tokens:
        return None
    answer = Observation(exchange.answers[-back], tokens=known[-back].tokens)
    then = Exchange(exchange.messages[: -2 * back])
    return signals_of(then, replace(answer, earlier=tuple(known[:-back])), "facts")


def _later_turn(exchange: Exchange, observation: Observation, claim: ClaimWords) -> Signals:
    if previous := earlier_signals(exchange, observation, 1):
        log_odds = previous["base"]
    else:  # a chat that was opened again has kept only the probability
        log_odds = logit(earlier_answers(exchange, observation)[-1].probability or 0.5)
    return {"previous_base": log_odds, "repeats": float(claim.source is not None)}


def _document(exchange: Exchange, _observation: Observation, claim: ClaimWords) -> Signals:
    """Whether the document holds the claim, the question's words, and both in one sentence."""
    question, document = exchange.question_and_document
    asked = {stem(word[0]) for word in new_words("", question)}
    said = {stem(word.text) for word in claim.words[:CLAIM_WORDS]}
    sentences = [stems_in(sentence) for sentence in SENTENCE_END.split(document)]

    def share(words: set[str], held: set[str]) -> float:
        return len(words & held) / max(len(words), 1)

    whole = set[str]().union(*sentences)
    return {
        "claim_in_document": share(said, whole),
        "question_in_document": share(asked, whole),
        "found_together": max(share(said, each) * share(asked, each) for each in sentences),
    }


def _sum(exchange: Exchange, observation: Observation, _claim: ClaimWords) -> Signals:
    numbers = [
        measured_word(number[0], observation.tokens_in(*number.span()))
        for number in _NUMBER.finditer(observation.answer)
    ]
    sums = [each.verdict == "confirmed" for each in recomputed_sums(exchange, observation)]
    return {
        "number_doubt": log_doubt(sum(number.doubt for number in numbers)),
        "wrong_sum": float(not all(sums)),
        "right_sums": float(min(sum(sums), _MOST_SUMS_COUNTED)),
        "question_length": float(np.log1p(len(exchange.asked.split()))),
    }


def _choice(exchange: Exchange, observation: Observation, _claim: ClaimWords) -> Signals:
    """At the letter; or, where the choice is spelled out, at the least sure of the first tokens."""
    if letter := stated_letter(exchange.asked, observation.answer):
        tokens = observation.tokens_in(*letter.span(1))
    else:
        end = SENTENCE_END.search(observation.answer)
        tokens = observation.tokens_in(0, end.start() if end else len(observation.answer))
    token = max(tokens or observation.all_tokens, key=lambda each: each.entropy)
    return {
        "choice_doubt": log_doubt(-token.logprob),
        "choice_entropy": max(token.entropy, 0) ** 0.5,
    }


def _given(exchange: Exchange, observation: Observation, _claim: ClaimWords) -> Signals:
    """Whether the model's own answer is the same, and how sure it is of that one."""
    own = observation.own
    if own is None or not own.tokens or declines(own.answer):
        return dict.fromkeys(OWN_SIGNALS["given"], 0.0)
    agrees = len(agreeing_groups(exchange.asked, [own.answer, observation.answer])) == 1
    base = signals_of(exchange, own, "facts")["base"]
    return {
        "agrees": float(agrees),
        "agreed_base": base * agrees,
        "disputed_base": base * (not agrees),
    }


_READERS: dict[Kind, Callable[[Exchange, Observation, ClaimWords], Signals]] = {
    "follow_ups": _later_turn,
    "challenges": _later_turn,
    "documents": _document,
    "sums": _sum,
    "choices": _choice,
    "given": _given,
}
