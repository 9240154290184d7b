"""Made-up signals in which the truth is known, and profiles written by hand."""

from dataclasses import replace

import numpy as np

from eagle_tui.calibration.examples import Asked, Example
from eagle_tui.confidence.bands import BandRecord
from eagle_tui.confidence.evidence import evidence_of
from eagle_tui.confidence.metrics import Estimate
from eagle_tui.confidence.predictor import Input, Linear, Predictor, Rerolls
from eagle_tui.confidence.profile import Check, Profile, Setup
from eagle_tui.confidence.reading import EagleScore, self_rated
from eagle_tui.confidence.signals import Signals
from eagle_tui.engine.messages import Candidate

WIDTH = 16
SETUP = Setup("weights", None, "prompt", "system")


def signals(answer="Lima", doubt=1.0, random=None, question=1.0):
    def noise(*shape):
        return random.normal(size=shape) if random else np.zeros(shape)

    texts = answer.replace(" ", "\0 ").split("\0")
    question_states = noise(WIDTH)
    question_states[0] += 4 * question
    doubts = np.full(len(texts), doubt, np.float32)
    return Signals(
        -doubts, doubts, np.array(texts), noise(4, 10), question_states, noise(WIDTH), noise(WIDTH)
    )


def candidate(answer="Lima", doubt=1.0, question=1.0, **changes):
    confidence = self_rated(EagleScore(4.5, 9, "terse", (), ()))
    held = signals(answer, doubt, question=question)
    return replace(Candidate(answer, None, "stop", 1, confidence, None, held, 0.3), **changes)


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
            held = signals(doubt=np.exp(-in_tokens), random=random)
            held.answer_states[0] = in_state
            log_odds = bias + strength * (in_tokens + in_state) / np.sqrt(2)
            right = random.random() < 1 / (1 + np.exp(-log_odds))
            examples.append(Example(evidence_of("Q", held), right, False, False))
        questions.append(Asked(f"{seed}-{number}", temperature, examples, np.eye(samples)))
    return questions


def uncovered(count=60):
    random = np.random.default_rng(9)
    return [signals(random=random, question=-1).question_states for _ in range(count)]
