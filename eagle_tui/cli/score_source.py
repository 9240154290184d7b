"""The work of `eagle score -f SOURCE`."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from eagle_tui.checks import examined
from eagle_tui.checks.support_lines import readable
from eagle_tui.checks.support_report import CAUTION, report, total
from eagle_tui.cli.terminal import say, show
from eagle_tui.confidence.result import unavailable
from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Observation, Unrated

_NO_QUESTION = Unrated("no_question", "Without --question, the text is only checked.")


def check_alone(request: Request, notices: Sequence[str], *, as_json: bool) -> None:
    """No model is needed."""
    checked = examined(Observation(request.given or ""), request.messages, everything=True)
    if not as_json:
        for notice in notices:
            say(notice)
        print_report(checked)
        return
    evidence = [asdict(each) for each in checked.evidence or ()]
    fields = {
        "answer": checked.answer,
        "confidence": asdict(unavailable(_NO_QUESTION)),
        "checks": [each for each in evidence if each["verdict"]],
        "lines": [each for each in evidence if not each["verdict"]],
        "notices": notices,
    }
    show(json.dumps(fields))


def print_report(answer: Observation) -> None:
    text, evidence = answer.answer, answer.evidence or ()
    for sentence in report(text, evidence):
        show(readable(text[sentence.start : sentence.end]))
        for note, _ in sentence.notes(text):
            show(f"    {note}")
    show(f"\n{total(evidence)}\n{CAUTION}")
