"""Made-up observations in which the truth is known, and profiles written by hand."""

import re
from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import Asked, Example
from eagle_tui.confidence.bands import BandRecord
from eagle_tui.confidence.evidence import evidence_of
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.predictor import Input, Linear, Predictor, Rerolls
from eagle_tui.confidence.profile import Check, Profile, Setup
from eagle_tui.messages import Observation, SelfRating, Token, from_user

WIDTH = 16
SETUP = Setup("weights", None, "prompt", "system")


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
    return Meter().judge(from_user("Q"), [seen])[0][0]


def profile(**changes):
    """Its log-odds are minus the log of the first new word's doubt."""
    bands = tuple(BandRecord(100, right) for right in (5, 25, 50, 75, 95))
    whole = Profile(
        version=1,
        model="test",
        setup=SETUP,
        informative=True,
        check=Check(500, 250, Estimate(0.8, 0.7, 0.9), 0.02, 0.15, bands),
        temperatures=(0.0, 0.3),
        thinking=(False,),
        word_problems=False,
        bounds=(0.0, 0.999),
        predictor=Predictor(2, 9, {}, (Input("first_doubt", -9.0, 9.0),), Linear((-1.0,), 0.0)),
        scope=Linear((1.0,) + (0.0,) * (WIDTH - 1), 0.0),
        rerolls=Rerolls(1.0, Linear((1.0, 2.0, 0.0), 0.0), -0.5, 50),
        questions=(),
    )
    return replace(whole, **changes)


def asked(count, seed=0, strength=2.0, bias=0.0, samples=1, temperature=0.3):
    """The answer's state and its tokens each tell a part of how likely it is to be right."""
    random, questions = np.random.default_rng(seed), []
    for number in range(count):
        examples = []
        for in_tokens, in_state in random.normal(size=(samples, 2)):
            held = observation(doubt=np.exp(-in_tokens), random=random)
            held.rating.answer_state[0] = in_state
            log_odds = bias + strength * (in_tokens + in_state) / np.sqrt(2)
            right = random.random() < 1 / (1 + np.exp(-log_odds))
            examples.append(Example(evidence_of("Q", held), right, False, False))
        questions.append(Asked(f"{seed}-{number}", temperature, examples, np.eye(samples)))
    return questions


def uncovered(count=60):
    random = np.random.default_rng(9)
    return [observation(random=random, question=-1).question_state for _ in range(count)]
