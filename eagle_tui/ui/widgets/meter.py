"""The lines under an answer: what the model is doing, and then how far to trust it."""

from textual.content import Content
from textual.widgets import Static

from eagle_tui.chat.round import Round, grouped, is_whole
from eagle_tui.confidence.bands import UNLIKELY_BELOW, band_of
from eagle_tui.confidence.result import Confidence
from eagle_tui.confidence.wording import doubt_count, doubts, opinion, remark, self_rating, verdict
from eagle_tui.history.tree import ChatAnswer, Turn
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name, slash_name

_BAND_COLOURS = ("error", "error", "warning", "success", "success")
_COOL = 0.5
_MOST_NAMED = 4
_BRIEF_CHARACTERS = 20


class MeterLine(Static):
    def show_activity(self, live: Round) -> None:
        judged = live.judged and not live.is_reroll and _with_count(live.judged.confidence) + "  "
        stop = f"  {key_name(self, 'stop')} stops"
        stop += f" · {self._way_to('think')} answers now" * live.is_thinking
        self._show(Content.assemble(judged or "", (f"{live.activity}…", "$accent"), stop))

    def show_answer(
        self, turn: Turn, answer: ChatAnswer, *, marks: bool, can_think: bool, always_opinion: bool
    ) -> None:
        confidence = answer.candidate.confidence
        parts: list[Content | str | tuple[str, str]] = [_with_count(confidence)]
        parts.append(opinion(confidence, always=always_opinion))
        if sum(each.candidate.author == "model" for each in turn.answers) > 1:
            parts.append((f"  {_agreement(turn, answer)}", "$accent"))
        if answer.mark:
            parts.append("  ✓ marked right" if answer.mark.right else "  ✗ marked wrong")
        parts.append(printable(remark(confidence)))
        if marks and (listed := doubts(confidence, _MOST_NAMED)):
            parts.append(printable(f"{listed} {key_name(self, 'facts')} shows more."))
        is_unlikely = confidence.probability is not None and confidence.probability < UNLIKELY_BELOW
        if can_think and is_unlikely and not any(each.candidate.thinking for each in turn.answers):
            parts.append(f"\n{self._way_to('think')} has the model think it over.")
        if answer.fact_marks:
            right = sum(mark.right for mark in answer.fact_marks)
            wrong = len(answer.fact_marks) - right
            parts.append(f"\nFacts that you marked: {right} right, {wrong} wrong.")
        if answer.candidate.was_cut_off:
            parts.append(("\nThe answer was cut off at the length limit.", "$text-warning"))
        for claim in answer.claims:
            parts += [printable(f"\n“{claim.text}”\n  on its own: "), self_rating(claim.confidence)]
        self._show(Content.assemble(*parts))

    def _way_to(self, action: str) -> str:
        return key_name(self, action) or slash_name(action)

    def _show(self, content: Content) -> None:
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content)


def coloured_headline(confidence: Confidence, *, brief: bool = False) -> Content:
    text = verdict(confidence)
    if brief:
        text = text.lstrip("█░ ").rpartition("not calibrated · ")[2]
        is_long = confidence.probability is None and len(text) > _BRIEF_CHARACTERS
        text = "no frequency" if is_long else text
    return Content.styled(
        text, "bold $text-warning" if confidence.is_warning else band_style(confidence.probability)
    )


def band_style(probability: float | None) -> str:
    colour = "secondary" if probability is None else _BAND_COLOURS[band_of(probability)]
    return f"bold $text-{colour}"


def _with_count(confidence: Confidence) -> Content:
    return coloured_headline(confidence) + Content.styled(
        doubt_count(confidence), "b $text-warning"
    )


def _agreement(turn: Turn, answer: ChatAnswer) -> str:
    """Only rerolls are counted: answers that the model wrote from the same passages, or none."""
    whole = [
        each
        for each in filter(is_whole, turn.answers)
        if each.candidate.author == "model" and each.sources == answer.sources
    ]
    if len(whole) < 2 or answer not in whole:
        return f"one of {len(turn.answers)} answers"
    agreeing = next(sum(e in whole for e in group) for group in grouped(turn) if answer in group)
    count = f"{agreeing} of {len(whole)} {'agree' if agreeing > 1 else 'says this'}"
    are_samples = len({each.settings.thinking for each in whole}) == 1
    hottest = max(each.candidate.temperature for each in whole)
    is_expected = are_samples and agreeing > 1 and hottest < _COOL
    return f"{count}, as is usual at temperature {hottest:g}" if is_expected else count
