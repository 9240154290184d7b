"""Which k suits a model's EAGLE score, and whether that score would add to its meter.

Give it a run that has self-ratings. Only plain facts count. The first row has the k that
calibration would choose. With `--methods prompts` or `ranges`, each of those gets rows too.

uv run python benchmarks/self_rating.py RUN
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eagle_tui.calibration.examples import read_asked
from eagle_tui.confidence.eagle import best_ranking_k, default_layer_count, eagle_score
from eagle_tui.confidence.linear import Vector, logit
from eagle_tui.confidence.metrics import Labels, auroc, brier
from eagle_tui.confidence.signals.answers import BASE, signals_of
from eagle_tui.evaluation.methods.measuring import prompt_variants
from eagle_tui.messages import SelfRating
from eagle_tui.runs.folder import RunFolder

RESAMPLES = 1000


class Rated(NamedTuple):
    rating: SelfRating
    base: float
    correct: bool


def held_out(columns: list[Vector], correct: Labels) -> Vector:
    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(
        model, np.column_stack(columns), correct, cv=folds, method="predict_proba"
    )
    return np.array(chances[:, 1])


def gain(with_it: Vector, without: Vector, correct: Labels) -> str:
    draws = np.random.default_rng(0).integers(len(correct), size=(RESAMPLES, len(correct)))
    gains = [auroc(with_it[d], correct[d]) - auroc(without[d], correct[d]) for d in draws]
    low, high = np.quantile(gains, [0.025, 0.975])
    return f"{auroc(with_it, correct) - auroc(without, correct):+.3f} [{low:+.3f}, {high:+.3f}]"


def ratings(run: RunFolder) -> Iterator[tuple[str, int, list[Rated]]]:
    """With their prompt's name and top score."""
    facts = [
        (
            record,
            Rated(rating, signals_of(asked.exchange, answer, "facts")[BASE], right),
        )
        for record in run.records
        for asked in [read_asked(run, record)]
        for answer, right in zip(asked.answers, asked.correct, strict=True)
        if asked.question.label == "facts" and isinstance(rating := answer.rating, SelfRating)
    ]
    yield run.setup.score_prompt.name, run.setup.score_prompt.maximum, [each for _, each in facts]
    for name, prompt in prompt_variants(frozenset({"prompts", "ranges"})).items():
        again = [
            each._replace(
                rating=replace(each.rating, maximum=prompt.maximum, layer_logits=np.array(logits))
            )
            for record, each in facts
            if (logits := run.measurement(record, name))
        ]
        if again:
            yield name, prompt.maximum, again


@click.command()
@click.argument("folder", metavar="RUN", type=Path)
def main(folder: Path) -> None:
    print("| Prompt | Answers | k | AUROC | Brier | The base | With the score | Gain |")
    print("|---" * 8 + "|")
    for name, top, rated in ratings(RunFolder(folder)):
        base = np.array([each.base for each in rated])
        correct = np.array([each.correct for each in rated])
        scores = {
            k: np.array(
                [eagle_score(each.rating.layer_logits, k, top, name).score / top for each in rated]
            )
            for k in range(1, len(rated[0].rating.layer_logits) + 1)
        }
        alone = held_out([base], correct)
        chosen = best_ranking_k([each.rating for each in rated], correct)
        for k in dict.fromkeys((chosen, default_layer_count(len(scores)), len(scores))):
            log_odds = np.array([logit(score) for score in scores[k]])  # it crowds near the top
            both = held_out([base, log_odds], correct)
            figures = [auroc(scores[k], correct), brier(scores[k], correct)]
            figures += [auroc(alone, correct), auroc(both, correct)]
            cells = [name, len(correct), k, *(f"{figure:.3f}" for figure in figures)]
            print(f"| {' | '.join(map(str, cells))} | {gain(both, alone, correct)} |")


if __name__ == "__main__":
    main()
