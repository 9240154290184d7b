"""The assertions in the `__expected` columns of promptfoo's files, as accepted answers."""

import re

from eagle_tui.questions.faults import QuestionError

_ONE, _ANY = ("equals", "contains", "icontains"), ("contains-any", "icontains-any")
# Text with any other opening is a plain value to promptfoo, even if it has a colon.
_OTHERS = (
    r"(?:i?contains|is|context|model-graded|trace|rouge|perplexity)-[a-z0-9-]+|answer-relevance|"
    "bleu|classifier|conversation-relevance|cost|factuality|finish-reason|g-eval|gleu|guardrails|"
    "javascript|latency|levenshtein|llm-rubric|meteor|moderation|perplexity|pi(?=[:(])|python|"
    "regex|ruby|similar|skill-used|starts-with|tool-call-f1|webhook|word-count|"
    "(?:eval|file|fn|grade|trajectory)(?=:)"
)
_ASSERTION = re.compile(
    rf"((?:not-)?(?:{'|'.join(_ONE)}|{_OTHERS}))(?:\([\d.]+\))?(?::(.*))?", re.DOTALL
)
_ITEM = re.compile(r' *"[^"]*"|[^,]+')


def expected_answers(assertions: list[str]) -> list[str]:
    if len(assertions) > 1:
        raise QuestionError(
            "there are several assertions, which must all hold, and Eagle grades one; keep one, "
            "or list alternatives after 'contains-any:'"
        )
    match = _ASSERTION.fullmatch(assertions[0]) if assertions else None
    if match is None:
        return assertions
    kind, value = match[1], match[2] or ""
    if kind not in _ONE + _ANY:
        raise QuestionError(
            f"Eagle cannot grade promptfoo's {kind[:40]!r} assertion; use a plain answer, or one "
            f"of {', '.join(_ONE + _ANY)}"
        )
    return [item.strip(' "') for item in _ITEM.findall(value)] if kind in _ANY else [value]
