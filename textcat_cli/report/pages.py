"""A document as one HTML page that needs no other file, or as Markdown."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from textcat_cli.report.blocks import ChartName, Document, column_groups
from textcat_cli.report.drawing import NARROW

# Only a Markdown page that starts with this line is ever replaced.
SIGNATURE = "<!-- Written by textcat report. Edits will be lost. -->"


def html(document: Document, pictures: Mapping[ChartName, bytes]) -> str:
    """`pictures` are the charts as SVG."""
    sources = {
        name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        for name, svg in pictures.items()
    }
    template = _environment(autoescape=True).get_template("report.html")
    return template.render(document=document, sources=sources, spans=column_groups, narrow=NARROW)


def markdown(document: Document) -> str:
    """A page that links to files beside it, in `figures/` and `tables/`."""
    template = _environment(finalize=_as_markdown_text).get_template("report.md")
    return f"{SIGNATURE}\n\n{template.render(document=document).strip()}\n"


def _environment(**options: Any) -> Environment:
    environment = Environment(
        loader=PackageLoader("textcat_cli.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment


def _as_markdown_text(value: object) -> str:
    """Escape what Markdown would read as markup. An underscore inside a word is safe."""
    text = " ".join(str(value).split())
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
