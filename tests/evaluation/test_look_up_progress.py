from contextlib import closing

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy
from eagle_tui.confidence.meter import Meter
from eagle_tui.evaluation.evaluation import Evaluation
from eagle_tui.library.store import Library
from eagle_tui.models.pull import ensure_model
from eagle_tui.models.reference import LocalFile
from eagle_tui.questions.question import Question
from eagle_tui.runs.experiment import Experiment
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings
from eagle_tui.system.jobs import Job


def test_the_searches_are_counted_before_the_answers_that_follow_them(tiny_model, tmp_path):
    (note := tmp_path / "gate.txt").write_text("The gate code is 4471.")
    Library().add([note], Job())
    asked = ("What is the gate code?", "Who painted Guernica?", "Which code has the gate?")
    experiment = Experiment(
        [Question(text, text, ("4471",)) for text in asked],
        ensure_model(LocalFile(tiny_model), Job(), offline=True),
        EngineSettings(),
        AnswerSettings(max_tokens=3, seed=0),
        ScoreSettings(self_rating=False),
        policy=Policy("always"),
    )
    evaluation, events = Evaluation(experiment, Meter(), frozenset(), None, True), []
    with closing(Assistant(experiment.model, experiment.engine)) as assistant:
        evaluation.run(tmp_path / "run", assistant, Job(events.append))
    steps = [(each.stage.split()[0], each.done) for each in events if "library" in each.stage]
    assert steps[:3] == [("searched", 1), ("searched", 2), ("searched", 3)]
    assert ({stage for stage, _ in steps[3:]}, steps[-1]) == ({"tried"}, ("tried", 3))
