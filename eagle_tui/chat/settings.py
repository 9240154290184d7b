"""What the chat is started with."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from eagle_tui.answering.query import Policy
from eagle_tui.settings.kinds import ANSWER_SETTINGS
from eagle_tui.settings.schema import (
    DEFAULT_REROLL_BUDGET,
    MAX_CANDIDATES,
    AnswerSettings,
    EngineSettings,
    LookUpMode,
    ScoreSettings,
)

# With the answer already shown, the first reroll is the paper's best of five.
REROLL_COUNT = 4


@dataclass(frozen=True)
class ChatSettings:
    """With `system_given`, the first conversation takes this system prompt over its own."""

    engine: EngineSettings = field(default=EngineSettings(max_candidates=MAX_CANDIDATES))
    answer: AnswerSettings = field(default_factory=AnswerSettings)
    scoring: ScoreSettings = field(default_factory=ScoreSettings)
    offline: bool = False
    private: bool = False
    reroll_below: float | None = None
    reroll_budget: int = DEFAULT_REROLL_BUDGET
    theme: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)
    system_given: bool = False
    mark_facts: bool = True
    always_show_rating: bool = False
    look_up: LookUpMode = "unsure"
    check: bool = True

    @property
    def policy(self) -> Policy:
        return Policy(
            self.look_up, self.check, self.reroll_below, self.reroll_budget, self.mark_facts
        )

    @property
    def changeable(self) -> dict[str, Any]:
        """What a preset or the settings form can set."""
        rerolls = {"reroll_below": self.reroll_below, "reroll_budget": self.reroll_budget}
        return asdict(self.answer) | rerolls

    def with_values(self, values: Mapping[str, Any]) -> "ChatSettings":
        """Every changeable setting becomes that in `values`, or else Eagle's default.

        The window is no part of a preset, and stays unless it is given.
        """
        return replace(
            self,
            engine=replace(self.engine, window=values.get("window", self.engine.window)),
            answer=AnswerSettings(**{k: v for k, v in values.items() if k in ANSWER_SETTINGS}),
            reroll_below=values.get("reroll_below"),
            reroll_budget=values.get("reroll_budget", DEFAULT_REROLL_BUDGET),
        )
