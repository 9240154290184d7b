"""Made-up observations in which the truth is known, and profiles written by hand."""

import re
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import Asked
from eagle_tui.confidence.bands import BandRecord, ValidatedKind, Validation
from eagle_tui.confidence.kinds import KINDS, VALIDATED_KINDS, KindTeller
from eagle_tui.confidence.linear import Linear, Predictor, Weight
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.profiles.by_kind import KindProfile
from eagle_tui.confidence.profiles.protocol import Setup
from eagle_tui.confidence.profiles.version_1 import (
    FirstPredictor,
    FirstProfile,
    FirstRerolls,
    Input,
)
from eagle_tui.confidence.profiles.voting import Rerolls
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.messages import Observation, SelfRating, Token, from_user
from eagle_tui.questions.question import Question

WIDTH = 16
SETUP = Setup("weights", None, "prompt", "system")
_BANDS = tuple(BandRecord(100, right) for right in (5, 25, 50, 75, 95))
CHECK = Validation(500, 250, Estimate(0.8, 0.7, 0.9), 0.02, 0.15, _BANDS)


def observation(answer="Lima", doubt=1.0, random=None, question=1.0):
    def noise(*shape):
        return random.normal(size=shape) if random else np.zeros(shape)

    ends = [word.end() for word in re.finditer(r"[^ ]* |[^ ]+$", answer)]
    question_state = noise(WIDTH)
    question_state[0] += 4 * question
    doubt = float(np.float32(doubt))
    tokens = tuple(Token(end, -doubt, doubt) for end in ends)
    rating = SelfRating("terse", 9, noise(4, 10), noise(WIDTH), noise(WIDTH))
    return Observation(
        answer, seed=1, temperature=0.3, tokens=tokens, question_state=question_state, rating=rating
    )


def candidate(answer="Lima", doubt=1.0, question=1.0, **changes):
    seen = replace(observation(answer, doubt, question=question), **changes)
    return Meter().judge([from_user("Q")], [seen])[0][0]


def first_profile(**changes):
    """Of version 1. Its log-odds are minus the log of the first new word's doubt."""
    whole = FirstProfile(
        version=1,
        model="test",
        setup=SETUP,
        informative=True,
        check=CHECK,
        temperatures=(0.0, 0.3),
        thinking=(False,),
        word_problems=False,
        bounds=(0.0, 0.999),
        predictor=FirstPredictor(
            2, 9, {}, (Input("first_doubt", -9.0, 9.0),), Linear((-1.0,), 0.0)
        ),
        scope=Linear((1.0,) + (0.0,) * (WIDTH - 1), 0.0),
        rerolls=FirstRerolls(1.0, Linear((1.0, 2.0, 0.0), 0.0), -0.5, 50),
        questions=(),
    )
    return replace(whole, **changes)


def state_of(kind):
    return np.eye(WIDTH)[list(KINDS).index(kind)]


def of_kind(kind, answer="Lima", doubt=1.0, **changes):
    """An observation whose question `profile_by_kind` takes for that kind."""
    return replace(observation(answer, doubt), question_state=state_of(kind), **changes)


def after_thinking(answer, thinking="It is Lima", doubt=1.0):
    """`doubt` is that of each word of the thinking."""
    return replace(answer, thinking=thinking, thinking_tokens=observation(thinking, doubt).tokens)


def profile_by_kind(passed=VALIDATED_KINDS, **changes):
    """Its log-odds are minus the log of the claim's doubt."""
    predictor = Predictor(0.0, (Weight("claim_doubt", -1.0, -9.0, 0.0, 9.0),))
    checked = ValidatedKind(predictor, CHECK, None, (0.0, 0.999), (0, 1, 2, 3, 4))
    whole = KindProfile(
        version=2,
        model="test",
        setup=SETUP.with_any_prompts,
        check=CHECK,
        temperatures=(0.0, 1.0),
        k=None,
        recogniser=KindTeller(
            {kind: Linear(tuple(state_of(kind).tolist()), 0.0) for kind in KINDS}, 0.35
        ),
        kinds={
            kind: checked if kind in passed else replace(checked, failure="it failed")
            for kind in VALIDATED_KINDS
        },
        rerolls=Rerolls(1.0, Linear((1.0, 0.0, 1.0, -1.0), 0.0), -0.1, 50, ("facts",)),
        questions=(),
        single_facts=replace(
            checked, predictor=Predictor(0.0, (Weight("doubt", -1.0, -9.0, 0.0, 9.0),))
        ),
    )
    return replace(whole, **changes)


def taking_all_for(kind):
    """For the real test model, whose states are wider."""
    return profile_by_kind(recogniser=KindTeller({kind: Linear((0.0,) * 576, 1.0)}, 0.35))


_WORDING = {
    "commands": "Which git command",
    "sums": "What is 12 times 7 in",
    "other": "Explain how to get better at",
    "choices": "Which is it?\nA. Lima\nB. Cusco\nC. Puno\nD.",
}


def _letters(number):
    return "q" + "".join("bcdfghjklm"[int(digit)] for digit in str(number))


def asked(count, seed=0, strength=2.0, bias=0.0, samples=1, temperature=0.3, kind="facts"):
    """The chance that an answer is right follows the shared base of its tokens."""
    random, questions = np.random.default_rng(seed), []
    for number in range(count):
        state = 6 * state_of(kind) + random.normal(size=WIDTH)
        text = f"{_WORDING.get(kind, 'Which city')} {_letters(seed)} {_letters(number)}?"
        question = Question("", text, ("Lima",), kind=kind)
        each = Asked(question, f"system {number % 7}", temperature, state, [], [])
        for name in ("Lima", "Cusco", "Puno", "Tacna", "Ica")[:samples]:
            seen = observation(name, np.exp(random.normal(-1.2, 1.2)), random)
            base = signals_of(each.exchange, seen, "facts")["base"]
            each.answers.append(replace(seen, question_state=state, temperature=temperature))
            each.correct.append(random.random() < 1 / (1 + np.exp(-bias - strength * (base - 0.6))))
        questions.append(each)
    return questions


def unchecked():
    return [
        replace(each, answers=[], correct=[])
        for seed, kind in enumerate(("other", "doses"), 90)
        for each in asked(40, seed, kind=kind)
    ]
