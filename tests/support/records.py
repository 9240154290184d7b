"""Records of a run, written by hand."""

from eagle_tui.runs.format import SCORE_NAMES, Record


def make_record(name="q", scores=(), **changes):
    fields = {"question": "Q", "answer": "Lima", "thinking": None, "correct": True}
    fields |= {"finish": "stop", "seed": 1, "reason_code": None, "answers": ("Lima",)}
    scores = dict.fromkeys(SCORE_NAMES) | dict(scores)
    return Record(id=name, scores=scores, signals=f"signals/{name}.npz", **fields | changes)
