"""The facts of an answer, while it streams."""

from dataclasses import replace

from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.meter import Meter
from eagle_tui.messages import Fact, Observation, Token

# Each look reads all the text, so they grow rarer, and the work stays in step with the length.
_GROWTH = 1.1
_PAUSES = (".", ",", ";", ":", "\n")


class FactWatch:
    def __init__(self, meter: Meter, exchange: Exchange, begun: Observation) -> None:
        self._meter, self._exchange, self._begun = meter, exchange, begun
        self._text, self._tokens, self._thought, self._next_look = "", list[Token](), "", 0.0

    def add(self, thinking: str, answer: str, token: Token | None) -> tuple[Fact, ...]:
        """All facts so far, if this text begins a new phrase and it is time to look."""
        before, self._text, self._thought = (
            self._text,
            self._text + answer,
            self._thought or thinking,
        )
        facts: tuple[Fact, ...] = ()
        if before.endswith(_PAUSES) and answer[:1].isspace() and len(before) >= self._next_look:
            self._next_look = _GROWTH * len(before)
            so_far = replace(
                self._begun, answer=before, thinking=self._thought, tokens=tuple(self._tokens)
            )
            facts = self._meter.facts(self._exchange, so_far)
        if token and self._text:
            self._tokens.append(token)
        return facts
