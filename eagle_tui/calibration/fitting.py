"""Fitting a profile's linear models."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from eagle_tui.calibration.examples import Asked, Example
from eagle_tui.confidence.evidence import PROBED, TOKEN_FEATURES
from eagle_tui.confidence.metrics import Labels, brier
from eagle_tui.confidence.predictor import (
    Input,
    Linear,
    Predictor,
    Rerolls,
    Vector,
    reroll_inputs,
    sigmoid,
)

_RIDGE_PER_INPUT = (0.1, 0.3, 1, 3, 10, 30)
# Inverse penalties. The fusion has many inputs that say much the same; the rerolls have three.
_FUSION_C, _REROLLS_C = 0.1, 1.0
_INNER_FOLDS = 5
# What a signal must add to the held-out answers' total log-likelihood. Noise does 1 time in 20.
_LEAST_GAIN = 1.0
_FITTED_QUESTIONS_IN_SCOPE = 99  # per cent
_WINNER_SHIFT_SPREAD = 0.3  # the prior's standard deviation, in log-odds


def fit_predictor(examples: Sequence[Example], maximum: int) -> Predictor:
    correct = np.array([example.correct for example in examples])
    evidence = [example.evidence for example in examples]
    by_k = [
        np.array([each.eagle(k, maximum) for each in evidence])
        for k in range(1, len(evidence[0].layer_logits) + 1)
    ]
    # Not by AUROC: the k that ranks best can put every answer near the top score.
    k = 1 + int(np.argmin([brier(scores, correct) for scores in by_k]))

    columns = {name: np.array([each.tokens[name] for each in evidence]) for name in TOKEN_FEATURES}
    columns["eagle"] = by_k[k - 1]
    probes = {}
    for name in PROBED:
        probes[name], columns[name] = _fit_probe([each.probed[name] for each in evidence], correct)
    kept = _worthwhile(columns, correct)
    return Predictor(
        k=k,
        maximum=maximum,
        probes={name: probe for name, probe in probes.items() if name in kept},
        inputs=tuple(Input(n, float(columns[n].min()), float(columns[n].max())) for n in kept),
        fusion=_fit_logistic(np.column_stack([columns[name] for name in kept]), correct),
    )


def fit_scope(fitted: Sequence[ArrayLike], uncovered: Sequence[ArrayLike]) -> Linear:
    """Positive for question states like `fitted`, and negative for those like `uncovered`."""
    is_fitted = np.arange(len(fitted) + len(uncovered)) < len(fitted)
    probe, scores = _fit_probe([*fitted, *uncovered], is_fitted)
    halfway = (scores[is_fitted].mean() + scores[~is_fitted].mean()) / 2
    threshold = min(halfway, np.percentile(scores[is_fitted], 100 - _FITTED_QUESTIONS_IN_SCOPE))
    return Linear(probe.weights, probe.bias - float(threshold))


def fit_rerolls(groups: Sequence[Asked], log_odds: Sequence[Vector]) -> Rerolls:
    """`log_odds` has each group's, from a predictor that never saw its question."""
    inputs = [
        reroll_inputs(odds, g.word_overlaps) for g, odds in zip(groups, log_odds, strict=True)
    ]
    correct = [np.array([example.correct for example in group.examples]) for group in groups]
    fusion = _fit_logistic(np.concatenate(inputs), np.concatenate(correct), _REROLLS_C)
    joint = [fusion(each) for each in inputs]
    claimed = sigmoid([each.max() for each in joint])
    won = np.array([right[each.argmax()] for right, each in zip(correct, joint, strict=True)])
    # One Newton step from no shift, under a prior that few groups cannot outweigh.
    shift = (won - claimed).sum() / ((claimed * (1 - claimed)).sum() + _WINNER_SHIFT_SPREAD**-2)
    return Rerolls(groups[0].temperature, fusion, min(float(shift), 0.0), len(groups))


def _fit_probe(inputs: Sequence[ArrayLike], labels: Labels) -> tuple[Linear, Vector]:
    """A ridge regression, and each example's output with that example left out of the fit.

    Its outputs on what it has seen are near perfect, and the fusion would trust it blindly.
    """
    scaler = StandardScaler()
    scaled = scaler.fit_transform(np.array(inputs, np.float64))
    alphas = scaled.shape[1] * np.array(_RIDGE_PER_INPUT)
    ridge = RidgeCV(alphas, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(scaled, labels.astype(np.float64))
    left_out = ridge.cv_results_[:, np.abs(alphas - ridge.alpha_).argmin()]
    # Leaving out a right answer lowers the others' mean, which would give its label away.
    left_out += (labels - labels.mean()) / (len(labels) - 1)
    return _unscaled(scaler, ridge.coef_, ridge.intercept_), left_out


def _fit_logistic(inputs: Vector, correct: Labels, c: float = _FUSION_C) -> Linear:
    scaler = StandardScaler()
    model = LogisticRegression(C=c).fit(scaler.fit_transform(inputs), correct)
    return _unscaled(scaler, model.coef_[0], model.intercept_[0])


def _unscaled(scaler: StandardScaler, weights: Vector, bias: float) -> Linear:
    short = tuple(float(f"{weight:.5g}") for weight in weights / scaler.scale_)  # a smaller file
    return Linear(short, float(bias - scaler.mean_ @ short))


def _worthwhile(columns: dict[str, Vector], correct: Labels) -> list[str]:
    """Drops, one at a time, each signal that held-out answers can do without."""
    folds = np.empty(len(correct), int)
    folds[np.argsort(correct, kind="stable")] = np.arange(len(correct)) % _INNER_FOLDS

    def loss(signals: list[tuple[str, ...]]) -> float:
        inputs = np.column_stack([columns[name] for signal in signals for name in signal])
        log_odds = np.empty(len(correct))
        for held in (folds == fold for fold in range(_INNER_FOLDS)):
            log_odds[held] = _fit_logistic(inputs[~held], correct[~held])(inputs[held])
        return float(np.logaddexp(0, np.where(correct, -log_odds, log_odds)).sum())

    # Left-out outputs of a probe that learnt nothing can lean against the label. Its outputs on
    # new answers do not, so the fusion must not learn from that.
    learnt = [n for n in PROBED if columns[n][correct].mean() > columns[n][~correct].mean()]
    kept = [TOKEN_FEATURES, ("eagle",), *((name,) for name in learnt)]
    current = loss(kept)
    while len(kept) > 1:
        without = [[other for other in kept if other != signal] for signal in kept]
        least, fewer = min((loss(signals), signals) for signals in without)
        if least > current + _LEAST_GAIN:
            break
        current, kept = least, fewer
    return [name for signal in kept for name in signal]
