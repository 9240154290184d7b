"""Fitting a profile's linear models."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from eagle_tui.confidence.kinds import Kind
from eagle_tui.confidence.linear import Linear, Predictor, Signals, Vector, Weight, sigmoid
from eagle_tui.confidence.metrics import Labels
from eagle_tui.confidence.profiles.probed import STATE_SIGNAL
from eagle_tui.confidence.profiles.voting import Groups, reroll_inputs, vote
from eagle_tui.confidence.signals.answers import BASE, OWN_SIGNALS
from eagle_tui.confidence.signals.tokens import THINKING_SIGNALS, TOKEN_FEATURES
from eagle_tui.messages import State

_RIDGE_PER_INPUT = 0.1
# The priors' standard deviations, in log-odds for one of the signal's. All kinds share the weights
# of the base and of the token features. Each adds an intercept, a slope, and its own signals.
_BASE_SPREAD, _TOKEN_SPREAD, _STATE_SPREAD = 2.0, 0.15, 1.0
_INTERCEPT_SPREAD, _SLOPE_SPREAD, _OWN_SPREAD = 2.0, 0.4, 0.5
_WINNER_SHIFT_SPREAD = 0.3
_INNER_FOLDS = 5
# What a signal must add to the held-out answers' total log-likelihood. Noise does 1 time in 20.
_LEAST_GAIN = 1.0


class Example(NamedTuple):
    kind: Kind
    system: str
    signals: Signals
    correct: bool


class Sampled(NamedTuple):
    """Several answers to one question. Their `log_odds` are from a fit that never saw it."""

    log_odds: Vector
    groups: Groups
    correct: Labels


def fit_probes(states: Sequence[State], kinds: Sequence[Kind]) -> dict[Kind, Linear]:
    """A ridge regression for each kind, in which a rare kind counts for more."""
    names, index, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    scaler, importance = StandardScaler(), counts[index] ** -0.5
    scaled = scaler.fit_transform(np.array(states, np.float64))
    ridge = Ridge(_RIDGE_PER_INPUT * scaled.shape[1])
    ridge.fit(scaled, np.eye(len(names))[index], importance / importance.mean())
    return {
        name: _unscaled(scaler, weights, bias)
        for name, weights, bias in zip(names.tolist(), ridge.coef_, ridge.intercept_, strict=True)
    }


def fit_state_probe(states: ArrayLike, labels: ArrayLike, ridge_per_input: float) -> Linear:
    scaler = StandardScaler()
    scaled = scaler.fit_transform(np.array(states, np.float64))
    ridge = Ridge(ridge_per_input * scaled.shape[1]).fit(scaled, np.array(labels, float))
    return _unscaled(scaler, ridge.coef_, ridge.intercept_)


def fit_predictors(examples: Sequence[Example]) -> dict[Kind, Predictor]:
    """Beyond the base, a signal is kept only if it gains under system prompts left out."""
    kinds = sorted({example.kind for example in examples})
    systems = sorted({example.system for example in examples})
    by_system = len(systems) >= _INNER_FOLDS
    places = [systems.index(each.system) if by_system else n for n, each in enumerate(examples)]
    folds, correct = np.array(places) % _INNER_FOLDS, np.array([each.correct for each in examples])

    def loss(kept: Collection[str]) -> float:
        inputs, total = _Design(examples, kept).inputs, 0.0
        for held in (folds == fold for fold in range(_INNER_FOLDS)):
            if len(set(correct[~held])) > 1:
                fusion = _logistic(inputs[~held], correct[~held])
                total += log_loss(fusion(inputs[held]), correct[held])
        return total

    kept = ["tokens", *(kind for kind in kinds if kind in OWN_SIGNALS)]
    kept += ["thinking"] * (THINKING_SIGNALS[0] in examples[0].signals)
    kept += [STATE_SIGNAL] * (STATE_SIGNAL in examples[0].signals)
    current = loss(kept)
    for signals in list(kept):
        fewer = [other for other in kept if other != signals]
        if (without := loss(fewer)) <= current + _LEAST_GAIN:
            current, kept = without, fewer
    design = _Design(examples, kept)
    fusion = _logistic(design.inputs, correct)
    return {kind: design.predictor(kind, fusion) for kind in kinds}


def fit_plain_predictor(signals: Sequence[Signals], correct: Labels, spread: float) -> Predictor:
    """On every signal that they have. `spread` is that of each weight's prior."""
    names, scaler = list(signals[0]), StandardScaler()
    values = np.array([[each[name] for name in names] for each in signals])
    fusion = _logistic(scaler.fit_transform(values) * spread, correct)
    weights = np.array(fusion.weights) * spread / scaler.scale_
    columns = zip(names, weights, values.min(0), scaler.mean_, values.max(0), strict=True)
    return Predictor(
        _short(fusion.bias), tuple(Weight(name, *map(_short, rest)) for name, *rest in columns)
    )


def fit_rerolls(samples: Sequence[Sampled]) -> tuple[Linear, float]:
    """The fusion, and the winner's shift."""
    inputs = [reroll_inputs(each.log_odds, each.groups) for each in samples]
    scaler, correct = StandardScaler(), np.concatenate([each.correct for each in samples])
    scaled = _logistic(scaler.fit_transform(np.concatenate(inputs)), correct)
    fusion = _unscaled(scaler, np.array(scaled.weights), scaled.bias)
    winners = [vote(each.log_odds, each.groups) for each in samples]
    claimed = sigmoid([fusion(rows[winner]) for rows, winner in zip(inputs, winners, strict=True)])
    won = np.array([each.correct[winner] for each, winner in zip(samples, winners, strict=True)])
    # One Newton step from no shift, under a prior that few groups cannot outweigh.
    shift = (won - claimed).sum() / ((claimed * (1 - claimed)).sum() + _WINNER_SHIFT_SPREAD**-2)
    return fusion, min(float(shift), 0.0)


def log_loss(log_odds: Vector, correct: Labels) -> float:
    return float(np.logaddexp(0, np.where(correct, -log_odds, log_odds)).sum())


class _Design:
    """A column for each weight: of a signal or an intercept, for one kind or for all of them.

    Each is scaled by its prior, since the regression has one penalty for all.
    """

    def __init__(self, examples: Sequence[Example], kept: Collection[str]) -> None:
        self._examples = examples
        spreads: dict[tuple[Kind | None, str | None], float] = {(None, BASE): _BASE_SPREAD}
        spreads |= {(None, name): _TOKEN_SPREAD for name in TOKEN_FEATURES if "tokens" in kept}
        spreads |= {(None, name): _OWN_SPREAD for name in THINKING_SIGNALS if "thinking" in kept}
        spreads |= {(None, STATE_SIGNAL): _STATE_SPREAD} if STATE_SIGNAL in kept else {}
        for kind in sorted({example.kind for example in examples}):
            spreads |= {(kind, None): _INTERCEPT_SPREAD, (kind, BASE): _SLOPE_SPREAD}
            spreads |= {(kind, STATE_SIGNAL): _SLOPE_SPREAD} if STATE_SIGNAL in kept else {}
            spreads |= {
                (kind, name): _OWN_SPREAD for name in OWN_SIGNALS.get(kind, ()) if kind in kept
            }
        self._columns, inputs = [], []
        for (only, name), spread in spreads.items():
            applies = np.array([only in (None, example.kind) for example in examples])
            values = np.array(
                [example.signals.get(name, 0) if name else 1.0 for example in examples]
            )
            mean, size = (values[applies].mean(), values[applies].std() or 1) if name else (0, 1)
            self._columns.append((only, name, mean, spread / size))
            inputs.append(applies * (values - mean) * spread / size)
        self.inputs = np.column_stack(inputs)

    def predictor(self, kind: Kind, fusion: Linear) -> Predictor:
        own = [example.signals for example in self._examples if example.kind == kind]
        usual, weights = fusion.bias, dict[str, float]()
        for (only, name, mean, scale), weight in zip(self._columns, fusion.weights, strict=True):
            if only in (None, kind):
                value = np.mean([signals[name] for signals in own]) if name else 1
                usual += weight * scale * (value - mean)
                if name:
                    weights[name] = weights.get(name, 0) + weight * scale

        def held_to_range(name: str) -> Weight:
            values = np.array([signals[name] for signals in own])
            figures = weights[name], values.min(), values.mean(), values.max()
            return Weight(name, *map(_short, figures))

        return Predictor(_short(usual), tuple(map(held_to_range, weights)))


def _logistic(inputs: Vector, correct: Labels) -> Linear:
    model = LogisticRegression(solver="newton-cholesky").fit(inputs, correct)
    return Linear(tuple(model.coef_[0]), float(model.intercept_[0]))


def _unscaled(scaler: StandardScaler, weights: Vector, bias: float) -> Linear:
    short = tuple(map(_short, weights / scaler.scale_))
    return Linear(short, _short(bias - scaler.mean_ @ short))


def _short(figure: float) -> float:
    """For a smaller file."""
    return float(f"{figure:.5g}")
