"""A run's results as one page that opens offline."""

from pathlib import Path

from jinja2 import Template

from textcat_cli.experiment.results import Run
from textcat_cli.files import write_text

_PAGE = """<!doctype html><meta charset="utf-8"><title>{{ run.manifest.name }}</title><table>
<tr><th>cell{% for split in run.truth %}<th>{{ split }}{% endfor %}
{% for cells in run.ranking %}<tr><td>{{ cells[0].id }}
{% for split in run.truth %}<td>{{ run.mean(cells, split) | round(4) }}{% endfor %}
{% endfor %}</table>
"""


def write_report(run: Run) -> Path:
    page = run.folder / "report.html"
    (run.folder / "figures").mkdir(exist_ok=True)
    write_text(page, Template(_PAGE, autoescape=True).render(run=run))
    return page
