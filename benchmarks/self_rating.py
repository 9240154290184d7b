"""Which k suits a model's EAGLE score, and whether that score would add to its meter.

Give it runs of training questions that have self-ratings. Only plain facts count.

uv run python benchmarks/self_rating.py RUN...
"""

from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eagle_tui.calibration.examples import read_asked
from eagle_tui.confidence.eagle import eagle_score
from eagle_tui.confidence.linear import Vector
from eagle_tui.confidence.metrics import Labels, auroc, brier
from eagle_tui.confidence.signals import signals_of
from eagle_tui.messages import SelfRating
from eagle_tui.questions.run_folder import RunFolder

RESAMPLES = 1000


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


@click.command()
@click.argument("folders", metavar="RUN...", type=Path, nargs=-1, required=True)
def main(folders: tuple[Path, ...]) -> None:
    print("| Prompt | Answers | k | AUROC | Brier | The base | With the score | Gain |")
    print("|---" * 8 + "|")
    for run in map(RunFolder, folders):
        rated = [
            (rating, signals_of(asked.exchange, answer, "facts")["base"], right)
            for asked in (read_asked(run, record) for record in run.records)
            for answer, right in zip(asked.answers, asked.correct, strict=True)
            if asked.question.label == "facts" and isinstance(rating := answer.rating, SelfRating)
        ]
        base, correct = (np.array([each[column] for each in rated]) for column in (1, 2))
        scores = {
            k: np.array([eagle_score(r.layer_logits, k, r.maximum, "").score for r, *_ in rated])
            / run.setup.score_prompt.maximum
            for k in range(1, len(rated[0][0].layer_logits) + 1)
        }
        alone = held_out([base], correct)
        truest = min(scores, key=lambda k: brier(scores[k], correct))
        best_ranking = max(scores, key=lambda k: auroc(scores[k], correct))
        for k in dict.fromkeys((truest, best_ranking)):
            both = held_out([base, scores[k]], correct)
            figures = [auroc(scores[k], correct), brier(scores[k], correct)]
            figures += [auroc(alone, correct), auroc(both, correct)]
            cells = [run.setup.score_prompt.name, len(correct), k, *(f"{x:.3f}" for x in figures)]
            print(f"| {' | '.join(map(str, cells))} | {gain(both, alone, correct)} |")


if __name__ == "__main__":
    main()
