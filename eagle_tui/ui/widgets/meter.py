"""The line under an answer: what the model is doing, and then how far to trust it."""

from textual.content import Content
from textual.widgets import Static

from eagle_tui.confidence.bands import band_of
from eagle_tui.confidence.reading import Confidence
from eagle_tui.confidence.wording import headline, remark
from eagle_tui.text import printable
from eagle_tui.ui.conversation import Turn

_BAND_COLOURS = ("error", "error", "warning", "success", "success")


class Meter(Static):
    def show_activity(self, activity: str) -> None:
        content = Content.assemble((f"{activity}…", "$accent"), "  Esc stops")
        if content != self.content:
            self.update(content)

    def show_turn(self, turn: Turn) -> None:
        candidate = turn.shown
        assert candidate is not None
        confidence = candidate.confidence
        parts: list[str | tuple[str, str]] = [(headline(confidence), f"bold {_colour(confidence)}")]
        if len(turn.candidates) > 1:
            parts.append((f"   ‹ {turn.shown_index + 1} of {len(turn.candidates)} ›", "$accent"))
            if confidence.eagle and turn.shown_index == turn.best_index:
                parts.append((" picked", "$accent"))
        parts.append(printable(remark(confidence)))
        if candidate.finish == "length":
            parts.append(("\nThe answer was cut off at the length limit.", "$text-warning"))
        self.update(Content.assemble(*parts))


def _colour(confidence: Confidence) -> str:
    probability = confidence.probability
    return f"$text-{'secondary' if probability is None else _BAND_COLOURS[band_of(probability)]}"
