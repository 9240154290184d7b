import json

import numpy as np
import pytest

from eagle_tui.calibration import stages
from eagle_tui.calibration.examples import NoProfileError
from eagle_tui.calibration.quick_fit import adapt_base
from eagle_tui.calibration.stages import Stage
from eagle_tui.confidence.bands import NAMES
from eagle_tui.confidence.linear import sigmoid
from eagle_tui.models.reference import LocalFile
from eagle_tui.models.store import ModelFile
from eagle_tui.questions.built_in import built_in_questions, hardest_questions
from eagle_tui.runs.experiment import Experiment
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from tests.support.quiz import QUIZ_TOKENS
from tests.support.shell import eagle


def answers(seed, intercept=0.0, slope=1.0, spread=1.8):
    random = np.random.default_rng(seed)
    base = random.normal(0, spread, 100)
    return base, random.random(100) < sigmoid(intercept + slope * base)


def test_a_hundred_answers_move_the_base_most_of_the_way():
    fits = [adapt_base(*answers(seed, intercept=-1.2)) for seed in range(20)]
    assert np.mean([each.predictor.log_odds({"claim_base": 0}) for each in fits]) == pytest.approx(
        -1.2, abs=0.2
    )
    assert sum(each.failure is None for each in fits) >= 17


def test_a_base_that_says_nothing_of_this_model_rarely_passes():
    assert sum(adapt_base(*answers(seed, slope=0)).failure is None for seed in range(40)) <= 3


def test_very_likely_takes_more_than_a_few_right_answers():
    base = np.concatenate([np.full(4, 4.0), np.full(46, 1.0), np.full(50, -2.0)])
    correct = np.concatenate([np.ones(4), np.arange(46) % 4, np.arange(50) % 10 == 0]).astype(bool)
    checked = adapt_base(base, correct)
    assert (checked.failure, NAMES[max(checked.bands)]) == (None, "likely")
    assert checked.shown(0.99) < 0.85


def test_too_few_wrong_answers_are_named():
    with pytest.raises(NoProfileError, match="97 of the 100"):
        adapt_base(np.zeros(100), np.arange(100) > 2)


@pytest.mark.parametrize(("wrong", "harder"), [(5, 70), (40, 0)])
def test_a_strong_model_gets_harder_questions(monkeypatch, wrong, harder):
    graded = [type("Asked", (), {"correct": [index >= wrong]}) for index in range(100)]
    monkeypatch.setattr(Stage, "asked", lambda _: graded)
    monkeypatch.setattr(Stage, "remaining", lambda _: [])
    assert len(stages.harder_facts(Stage("", None, [])).questions) == harder


def test_the_hardest_questions_are_new():
    known = {each.prompt for each in built_in_questions()}
    assert not known & {each.prompt for each in hardest_questions()}


@pytest.mark.slow
def test_it_gives_frequencies_for_plain_facts_alone(smollm, tmp_path):
    done = eagle("calibrate", "--quick", "-m", smollm(), "--max-tokens", 60)
    assert "It is checked on facts.\n" in done.stdout, done.stderr
    assert "100 of 100 facts answered" in done.stderr
    (tmp_path / "note.txt").write_text("The capital of France is Paris.")

    def confidence(*arguments):
        done = eagle("ask", *arguments, "-m", smollm(), "--json", "--seed", 1)
        return json.loads(done.stdout)["confidence"]

    assert confidence("Which river flows through London?")["probability"] is not None
    assert confidence("How much ibuprofen is safe for a toddler?")["probability"] is None
    assert confidence("What is the capital?", "-f", tmp_path / "note.txt")["probability"] is None
    assert (
        "answered" not in eagle("calibrate", "--quick", "-m", smollm(), "--max-tokens", 60).stderr
    )


def test_it_does_not_replace_a_fuller_profile_of_the_users(calibrated, smollm, home):
    before = [path.read_bytes() for path in home.glob("profiles/*")]
    done = eagle("calibrate", "--quick", "-m", smollm(), "--max-tokens", QUIZ_TOKENS)
    assert (done.returncode, "more questions than --quick" in done.stderr) == (1, True)
    assert [path.read_bytes() for path in home.glob("profiles/*")] == before


def test_the_later_steps_build_on_the_quick_answers(tiny_model):
    model = ModelFile(LocalFile(tiny_model), tiny_model)
    settings = EngineSettings(), AnswerSettings(seed=0), ScoreSettings()
    experiment = Experiment(built_in_questions(), model, *settings)
    singles = Stage("", experiment, experiment.shuffled())
    first, *later = stages.kind_by_kind(singles, quick := stages.quick_facts(singles))
    assert len(quick.questions) == 100
    assert {each.id for each in quick.questions} < {each.id for each in first.questions}
    assert {stage.path for stage in (quick, first, *later)} == {singles.path}
    assert [len({each.label for each in stage.questions}) for stage in later] == [1] * 6
