"""Exact answers to sums, conversions and dates."""

from collections.abc import Iterator, Sequence

from eagle_tui.checks.calculator.written import written_sums
from eagle_tui.messages import Evidence, Message, Source

_OF_WORKING = {
    "confirmed": "✓ Confirmed by the calculator",
    "contradicted": "✗ Corrected by the calculator",
    "not_found": "? Not confirmed. The calculator gives",
}


class Calculator:
    """Its own working, which `answering/working_out.py` adds, is the evidence that has a source."""

    name, is_weighed = "calculator", True

    def examine(
        self, answer: str, context: Sequence[Message], sources: Sequence[Source]
    ) -> Iterator[Evidence]:
        for each in written_sums(answer, context[-1].typed):
            if each.right:
                yield Evidence(self.name, each.start, each.end, "confirmed")
            else:
                yield Evidence(self.name, each.start, each.end, "contradicted", each.correction)

    def line(self, answer: str, found: Sequence[Evidence]) -> str:
        for each in found:
            if each.source and each.verdict:
                return f"{_OF_WORKING[each.verdict]}: {each.source.text}"
        if wrong := [each for each in found if each.correction]:
            mended = (f"{answer[e.start : e.end]} should be {e.correction}" for e in wrong)
            return f"✗ Its sums were recomputed: {'; '.join(mended)}."
        return "✓ Its sums were recomputed."
