"""The HTML report: one file, with no script and nothing to fetch."""

from pathlib import Path

import numpy as np
from jinja2 import Environment

from eagle_tui.evaluation.report import plots
from eagle_tui.evaluation.report.text import sentences, tables
from eagle_tui.evaluation.summary import Summary, score_columns
from eagle_tui.runs.format import Record
from eagle_tui.system.files import write_whole

_VARIANTS = ("ablation_", "prompt_", "range_")
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Eagle: {{ summary.model }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #ddd; text-align: left }
</style>
<h1>{{ summary.model }}</h1>
{% for sentence in sentences %}<p>{{ sentence }}.</p>{% endfor %}
<p>Profile: {{ summary.profile or "none" }}. In brackets: 95% bootstrap intervals.</p>
{% for table in tables %}
<h2>{{ table.title }}</h2>
<table>
<tr>{% for cell in table.rows[0] %}<th>{{ cell }}</th>{% endfor %}</tr>
{% for row in table.rows[1:] %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</table>
{% endfor %}
{% for title, drawings in sections.items() if drawings %}
<h2>{{ title }}</h2>
{% for drawing in drawings.values() %}{{ drawing | safe }}{% endfor %}
{% endfor %}
</html>
"""


def write_report(out: Path, summary: Summary, records: list[Record]) -> None:
    """`report.html`, and each of its plots by itself in `plots/`."""
    columns, correct = score_columns(records)
    columns = {name: scores for name, scores in columns.items() if np.isfinite(scores).any()}
    methods = {name: scores for name, scores in columns.items() if not name.startswith(_VARIANTS)}
    maps = {"AUROC": summary.layers.auroc, "ECE": summary.layers.ece} if summary.layers else {}
    sections = {
        "Reliability: a true score lies on the diagonal": {
            f"reliability_{name}": plots.reliability(name, scores[known], correct[known])
            for name, scores in columns.items()
            for known in [np.isfinite(scores)]
        },
        "Keeping only the most confident answers": {
            "coverage": plots.coverage_curves(methods, correct)
        },
        "The EAGLE score over each range of layers": {
            f"layers_{name.lower()}": plots.heat_map(name, cells) for name, cells in maps.items()
        },
    }
    template = Environment(autoescape=True).from_string(_PAGE)
    page = template.render(
        summary=summary, sentences=sentences(summary), tables=tables(summary), sections=sections
    )
    write_whole(out / "report.html", page)
    for drawings in sections.values():
        for name, drawing in drawings.items():
            write_whole(out / "plots" / f"{name}.svg", drawing)
