"""Why this confidence? Everything that lies behind one answer's meter, for a newcomer."""

from collections.abc import Iterator

import msgspec
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from eagle_tui.confidence.bands import NAMES, Validation, band_of
from eagle_tui.confidence.kinds import KINDS, VALIDATED_KINDS, kind_in_words
from eagle_tui.confidence.result import Candidate, Confidence, Explanation
from eagle_tui.confidence.wording import remark
from eagle_tui.history.tree import ChatAnswer, as_title
from eagle_tui.messages import Author
from eagle_tui.ui import charts
from eagle_tui.ui.screens.dialogs import Dialog
from eagle_tui.ui.widgets.meter import coloured_headline
from eagle_tui.ui.widgets.plain_text import PlainText

_PANEL_WIDTH, _PANEL_EDGES = 96, 6
_SIGNALS = {
    "question": "Its state on reading the question",
    "tokens": "How sure it was of its words",
    "writing": "Its state while it wrote",
    "thinking": "How its thinking went",
    "answer": "Its state after answering",
    "score": "Its state while rating itself",
    "eagle": "Its self-rating",
    "digits": "Every layer's rating",
    "follow_ups": "The answer before it",
    "challenges": "The answer before it",
    "documents": "How it matches the document",
    "sums": "Its numbers and sums",
    "choices": "How sure it was of its choice",
    "given": "The model's own answer",
    "easy_check": "The check's questions were easy",
    "rest": "Other samples; the meter's limits",
}
_OUTSIDERS: dict[Author, str] = {
    "reader": "a second reading",
    "calculator": "the calculator",
    "manual": "the manual",
    "library": "the search of your files",
}
_NOT_THE_MODELS = "This answer is from {}. The model did not write it, and did not rate it."
_FROM_THERE = "From there, each sign below moves the odds."
_STATES = " A state is its inner activity, set against that of its right and wrong answers."
_NOTICEABLE = 0.01
_SELF_RATING = (
    "Asked to rate the answer from 0 (wrong) to {max} (right), it spread its vote like this. The "
    "average, {score:.1f}, is the self-rating: an opinion, not a probability.{unused}"
)
_UNUSED = " The meter does not use it."
_USELESS = " On this model it says little about whether an answer is right."
_LAYERS = (
    "A model works in steps, called layers. Each column shows which ratings one layer leaned to. "
    "The vote above comes from the layers marked ▲."
)


class InspectorScreen(Dialog[None]):
    def __init__(self, answer: ChatAnswer) -> None:
        super().__init__()
        self._answer = answer

    def compose(self) -> ComposeResult:
        candidate = self._answer.candidate
        with VerticalScroll(classes="panel") as panel:
            panel.border_title = "Why this confidence?"
            panel.border_subtitle = "↑ ↓ scroll · Esc closes"
            yield PlainText(f"“{as_title(candidate.answer)}”")
            yield Static(coloured_headline(candidate.confidence))
            yield PlainText(remark(candidate.confidence).strip())
            for heading, words, picture in self._sections():
                yield PlainText(heading, classes="heading")
                yield PlainText(words, classes="words")
                yield PlainText(picture, classes="picture")

    def _sections(self) -> Iterator[tuple[str, str, str]]:
        answer, candidate = self._answer, self._answer.candidate
        confidence, eagle = candidate.confidence, candidate.confidence.eagle
        thought = bool(candidate.thinking)
        try:
            why = msgspec.json.decode(answer.explanation or "null", type=Explanation | None)
        except msgspec.DecodeError:
            why = None
            yield "Details", "Those stored with this answer are damaged.", ""
        if why and why.check and why.shifts:
            usual = why.check.right / why.check.answers
            start = f"In calibration, {usual:.0%} of such answers were right. {_FROM_THERE}"
            start += _STATES * bool(why.shifts.keys() & {"question", "writing", "answer", "score"})
            shifts = _labelled_shifts(why, candidate)
            rows = [f"{n:<34}{charts.shift(s)}" for n, s in shifts.items() if abs(s) > _NOTICEABLE]
            yield "What moved the meter", start, "\n".join(rows)
        if why and candidate.author == "model":
            words = "   ".join(f"{word} {chance:.0%}" for word, chance in why.doubtful)
            hint = "With the chance that it gave each. A doubted name or number is worth checking."
            yield "Words that it was least sure of", hint if words else "None stands out.", words
        if eagle:
            unused = _UNUSED if why and why.shifts and "eagle" not in why.shifts else ""
            unused = unused if eagle.is_telling else _USELESS
            text = _SELF_RATING.format(max=eagle.max, score=eagle.score, unused=unused)
            yield "How the model rated itself", text, charts.distribution(eagle)
        if why and eagle:
            width = min(self.app.size.width, _PANEL_WIDTH) - _PANEL_EDGES
            picture = charts.heat_map(why.layer_logits, eagle, width)
            yield "Layer by layer", f"{_LAYERS}\n{charts.SHADE_KEY}", picture
        if why and why.check:
            basis = f"On {why.check.answers:,} answers that were checked against known ones:"
            if why.lowered_by:
                basis = f"The meter claims less than this, because the check was easy.\n{basis}"
            kind = f" on {kind_in_words(confidence.kind, thought)}" if confidence.kind else ""
            if why.outsider:
                verb = "checked" if candidate.author == "model" else "gave"
                kind = f" on answers that {_OUTSIDERS[why.outsider]} {verb}"
            yield f"The meter's record{kind}", basis, _record(why.check, confidence)
        if why and why.kinds and not why.outsider:
            words = "A kind gets a frequency only if it has passed its own check."
            yield (
                f"Each kind of answer{' after thinking' * thought}",
                words,
                _kinds(why, confidence),
            )
        if candidate.author != "model":
            yield "How it was made", _NOT_THE_MODELS.format(_OUTSIDERS[candidate.author]), ""
            return
        settings = answer.settings
        made = (
            f"{answer.model}, seed {candidate.seed}, temperature {candidate.temperature:g}, "
            f"top-k {settings.top_k}, top-p {settings.top_p:g}, min-p {settings.min_p:g}."
        )
        yield "How it was made", f"{made}\nSystem prompt: {settings.system[:2000] or 'none'}", ""


def _labelled_shifts(why: Explanation, candidate: Candidate) -> dict[str, float]:
    shifts = dict(why.shifts)
    outside = {}
    if why.outsider:
        shift = shifts.pop(candidate.confidence.kind or "other", 0.0)
        shift += 0.0 if candidate.author == "model" else shifts.pop("tokens", 0.0)
        outside[f"What {_OUTSIDERS[why.outsider]} found"] = shift
    return {label: shifts[name] for name, label in _SIGNALS.items() if name in shifts} | outside


def _record(check: Validation, confidence: Confidence) -> str:
    here = None if confidence.probability is None else band_of(confidence.probability)
    lines = []
    for band, record in reversed(list(enumerate(check.bands))):
        outcome = "no checked answer was rated so"
        if record.answers:
            outcome = f"right {record.right / record.answers:>3.0%} of {record.answers:,} times"
        lines.append(f"{NAMES[band]:<15}{outcome}{'  ◀ this answer' * (band == here)}")
    return "\n".join(lines)


def _kinds(why: Explanation, confidence: Confidence) -> str:
    lines = []
    for kind in VALIDATED_KINDS:
        answers, right, passed = why.kinds.get(kind, (0, 0, False))
        outcome = f"{right / answers:.0%} of {answers:,} right" if passed else "not checked"
        lines.append(f"{KINDS[kind]:<34}{outcome}{'  ◀' * (kind == confidence.kind)}")
    return "\n".join(lines)
