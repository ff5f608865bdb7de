"""Results as a notebook shows them: tables in HTML, and data frames."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from textcat_cli.errors import TextcatError


def html_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    """Every value is escaped, so a label stays text."""

    def shown(value: object) -> str:
        return f"{value:.4f}" if isinstance(value, float) else "" if value is None else str(value)

    def row(values: Sequence[object], tag: str) -> str:
        cells = (f'<{tag} style="text-align: left">{escape(shown(v))}</{tag}>' for v in values)
        return f"<tr>{''.join(cells)}</tr>"

    head = f"<thead>{row(header, 'th')}</thead>" if header else ""
    body = "".join(row(values, "td") for values in rows)
    # The classes keep a notebook from reading `$` in a label as the start of a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{body}</tbody></table>'


def data_frame(rows: Iterable[Sequence[object]]) -> Any:
    """A pandas `DataFrame`, from a header and the rows under it."""
    try:
        import pandas
    except ImportError:
        raise TextcatError("a data frame needs pandas: pip install pandas") from None
    header, *values = rows
    return pandas.DataFrame(values, columns=list(header))
