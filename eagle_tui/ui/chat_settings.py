"""What the chat is started with."""

from dataclasses import dataclass, field

from eagle_tui.engine.settings import AnswerSettings, EngineSettings, ScoreSettings

# With the answer already shown, the first reroll is the paper's best of five.
REROLL_COUNT = 4
# Calibration shares the chat's engine. Each of these costs a hybrid model memory of its own.
ANSWERS_AT_ONCE = 16


@dataclass(frozen=True)
class ChatSettings:
    engine: EngineSettings = field(default=EngineSettings(max_candidates=ANSWERS_AT_ONCE))
    answer: AnswerSettings = field(default_factory=AnswerSettings)
    scoring: ScoreSettings = field(default_factory=ScoreSettings)
    offline: bool = False
