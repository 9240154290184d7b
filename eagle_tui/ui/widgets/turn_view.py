"""A question, its answer and its meter."""

from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widgets import Static

from eagle_tui.answering.wording import lines_under, overruled
from eagle_tui.chat.round import Round
from eagle_tui.history.tree import ChatAnswer, Turn
from eagle_tui.ui.actions import key_name
from eagle_tui.ui.widgets.answer_text import AnswerText
from eagle_tui.ui.widgets.candidates import Candidates
from eagle_tui.ui.widgets.meter import MeterLine
from eagle_tui.ui.widgets.plain_text import PlainText

_LONGEST_QUESTION = 4000
_THOUGHT_TAIL = 60
_LINKS = {
    "inspect": "why?",
    "reroll": "reroll",
    "copy": "copy",
    "edit": "edit",
    "facts": "facts",
    "look_up": "look up",
    "mark_right": "right",
    "mark_wrong": "wrong",
}


@dataclass(frozen=True)
class Standing:
    """How a turn stands in the conversation. `version` counts from 1."""

    selected: bool = False
    highlighted: bool = False
    out_of_view: bool = False
    thinking_open: bool = False
    raw: bool = False
    marks: bool = True
    always_opinion: bool = False
    can_think: bool = False
    version: int = 1
    versions: int = 1
    live: Round | None = None


class _Link(PlainText):
    def __init__(self, action: str, classes: str) -> None:
        super().__init__(classes=classes)
        self._action = action

    async def on_click(self, event: events.Click) -> None:
        event.stop()
        assert isinstance(self.parent, TurnView)
        self.post_message(TurnView.Clicked(self.parent.turn, self._action))


class TurnView(VerticalGroup):
    @dataclass
    class Clicked(Message):
        turn: Turn
        action: str = ""

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self.turn = turn
        self._standing = Standing()
        self._context_note = PlainText(classes="aside")
        self._version = _Link("next_version", "aside")
        self._candidates = Candidates()
        self._fold = _Link("fold_thinking", "aside")
        self._thinking = AnswerText(classes="thinking")
        self._answer = AnswerText()
        self._evidence = PlainText(classes="aside")
        self._meter = MeterLine(markup=False)
        links = (f"[@click=screen.{action}]{label}[/]" for action, label in _LINKS.items())
        self._links = Static(" · ".join(links), classes="links")
        self._ready = False

    def compose(self) -> ComposeResult:
        yield self._context_note
        yield PlainText(question_text(self.turn), classes="question")
        yield from (self._version, self._candidates, self._fold, self._thinking, self._answer)
        yield from (self._evidence, self._meter, self._links)

    def on_mount(self) -> None:
        self._ready = True
        self.show(self._standing)

    def on_click(self, event: events.Click) -> None:
        if self.screen.selections:
            return
        place = event.screen_offset - self._answer.content_region.offset
        offset = self._answer.offset_at(place) if event.widget is self._answer else None
        facts = self.turn.shown.candidate.confidence.facts if self.turn.shown else ()
        for index, fact in enumerate(facts):
            if offset in range(fact.start, fact.end) and event.chain == 1:
                self.post_message(self.Clicked(self.turn, f"facts({index})"))
                return
        if not self._standing.selected:
            self.post_message(self.Clicked(self.turn))

    def show(self, standing: Standing) -> None:
        """All in one step, so that no answer is ever seen above another's meter."""
        self._standing = standing
        if not self._ready:
            return
        turn, live, answer = self.turn, standing.live, self.turn.shown
        self.set_class(standing.highlighted, "selected")
        self.set_class(standing.out_of_view, "dropped")
        self._thinking.show_raw(standing.raw)
        self._answer.show_raw(standing.raw)
        self._context_note.show(_context_note(turn))
        key = key_name(self, "next_version")
        version = f"‹ version {standing.version} of {standing.versions} › {key}"
        self._version.show(version if standing.versions > 1 else "")
        self._links.display = standing.selected and not live and answer is not None
        rerolling = live is not None and live.is_reroll
        has_rivals = len(_by_the_model(turn)) > 1
        self._candidates.display = rerolling or (standing.selected and has_rivals)
        if self._candidates.display:
            self._candidates.show(turn, live if rerolling else None)
        self._evidence.show(self._evidence_text() if not live else "")
        if answer and (rerolling or not live):
            thinking = answer.candidate.thinking or ""
            self._show_fold(thinking, f"Thought for {len(thinking.split()):,} words")
            self._thinking.settle_on(thinking if standing.thinking_open else "")
            self._answer.settle_on("" if rerolling else answer.candidate.answer)
            self._answer.mark(answer.doubted if standing.marks else ())
            can_think = standing.can_think and standing.selected
            self._meter.show_answer(
                turn,
                answer,
                marks=standing.marks,
                can_think=can_think,
                always_opinion=standing.always_opinion,
            )
        elif not standing.thinking_open:
            self._thinking.settle_on("")
        self.stream()

    def stream(self) -> None:
        live = self._standing.live
        if live is None or not self._ready:
            return
        self._meter.show_activity(live)
        if live.is_reroll:
            self._candidates.stream(live)
            return
        thinking, is_open = live.thoughts[0], self._standing.thinking_open
        tail = "" if is_open or live.answers[0] else " ".join(thinking[-_THOUGHT_TAIL:].split())
        self._show_fold(thinking, f"Thinking {tail}")
        self._thinking.grow_to(thinking if is_open else "")
        self._answer.grow_to(live.answers[0])
        self._answer.mark([fact for fact in live.facts if fact.doubtful and self._standing.marks])

    def _evidence_text(self) -> str:
        if (answer := self.turn.shown) is None:
            return ""
        lines = lines_under(answer.candidate, answer.sources, key_name(self, "sources"))
        if answer.candidate.author != "model" and (written := _by_the_model(self.turn)):
            key = key_name(self, "next_answer")
            lines.append(overruled(answer.candidate, written[0].candidate, key))
        return "\n".join(filter(None, lines))

    def _show_fold(self, thinking: str, summary: str) -> None:
        arrow = "▾" if self._standing.thinking_open else "▸"
        self._fold.show(f"{arrow} {summary}" if thinking else "")


def _by_the_model(turn: Turn) -> list[ChatAnswer]:
    return [each for each in turn.answers if each.candidate.author == "model"]


def question_text(turn: Turn) -> str:
    text = turn.question
    if len(text) > _LONGEST_QUESTION:
        edge = _LONGEST_QUESTION // 4
        text = f"{text[:edge]}\n… {len(text) - 2 * edge:,} more characters …\n{text[-edge:]}"
    files = (f"+ {a.name} ({len(a.text):,} characters)" for a in turn.attachments)
    return "\n".join([text, *files])


def _context_note(turn: Turn) -> str:
    """What changed for the model since the turn before."""
    answer, before = turn.shown, turn.parent
    if answer is None or before is None:
        return ""
    notes = []
    if answer.model != before.model:
        notes.append(f"From here on: {answer.model}.")
    if answer.dropped > before.dropped:
        turns = "first turn" if answer.dropped == 1 else f"first {answer.dropped} turns"
        notes.append(f"The window is full: the model no longer sees the {turns}, now dimmed.")
    return " ".join(notes)
