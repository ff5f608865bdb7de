"""What the commands have in common: their input options, --json, and how they fail."""

import dataclasses
import functools
import inspect
import re
from collections import defaultdict
from collections.abc import Callable
from difflib import get_close_matches
from os.path import isfile
from pathlib import Path
from typing import Any, Literal

import click

from textcat_cli.cli.metrics.answer import Answer, quoted
from textcat_cli.cli.metrics.numerals import readings
from textcat_cli.cli.metrics.source import Source
from textcat_cli.errors import ConfigError, DataError, warn
from textcat_cli.tables import TableOptions

Kind = Literal["NUMBER", "ROW", "PAIR", "TEXT"]

# The commands that each module has made, in order.
COMMANDS: dict[str, list[click.Command]] = defaultdict(list)

_COLUMN_HELP = {
    "NUMBER": "The column to read, by name or by number from 1.",
    "ROW": "Read only this column, by name or by number from 1. Repeat it for each.",
    "TEXT": "Read the file as a table, with a text in each cell of this column.",
}
_OPTION = re.compile(r"--|-(?!inf|nan)[a-z]", re.IGNORECASE)


def _input_parameters(kind: Kind) -> list[click.Parameter]:
    def option(*names: str, **settings: Any) -> click.Option:
        return click.Option(names, **settings)

    file = option(
        "--file",
        "files",
        multiple=True,
        type=click.Path(path_type=Path, allow_dash=True),
        help="Read a file or a folder. The arguments then name more of them, as in --file *.txt."
        if kind == "TEXT"
        else "Read this file (a table or plain text); - is standard input.",
    )
    parameters = [click.Argument(["arguments"], nargs=-1, metavar=f"[{kind}]..."), file]
    if kind == "TEXT":
        parameters.append(option("--lines", is_flag=True, help="Each line is a text."))
    if kind != "PAIR":
        parameters.append(option("--column", "columns", multiple=True, help=_COLUMN_HELP[kind]))
    parameters.append(
        option(
            "--where",
            multiple=True,
            metavar="COLUMN=VALUE",
            help="Keep only such rows; with != for =, leave them out. Repeat it to narrow by "
            "another column, or to allow another value.",
        )
    )
    if kind in ("NUMBER", "ROW"):
        marks = click.Choice(["point", "comma"])
        parameters.append(option("--decimal", type=marks, help="The decimal mark, if in doubt."))
        keep = "Do not ask about rows and columns that look like totals."
        parameters.append(option("--keep-totals", is_flag=True, help=keep))
    return [
        *parameters,
        option("--header/--no-header", default=None, help="Whether the first row names columns."),
        option("--delimiter", help="What separates cells, such as ';' or tab, if in doubt."),
        option("--quote", help="What quotes a cell; none takes quotes literally."),
        option("--encoding", help="The file's encoding, if not UTF-8."),
        option("--sheet", help="The sheet of a workbook, by name or number."),
    ]


def _source(kind: Kind, given: dict[str, Any]) -> Source:
    """Take the input options out of those that were `given`."""

    def take(record: type) -> dict[str, Any]:
        return {f.name: given.pop(f.name) for f in dataclasses.fields(record) if f.name in given}

    source = Source(**take(Source), options=TableOptions(**take(TableOptions)))
    arguments, context = source.arguments, click.get_current_context()
    # click lets unknown options through, as that is the only way to let negative numbers through.
    if kind != "TEXT" and (unknown := next(filter(_OPTION.match, arguments), None)):
        known = [name for parameter in context.command.params for name in parameter.opts]
        typed = unknown.partition("=")[0]
        raise click.NoSuchOption(typed, possibilities=get_close_matches(typed, known), ctx=context)
    if arguments == ("-",) or (kind == "TEXT" and source.files):
        files = (*source.files, *map(Path, arguments))
        return dataclasses.replace(source, arguments=(), files=files)
    if arguments and (source.files or source.columns or source.where):
        raise ConfigError(
            f"the argument {quoted(arguments[0])} is data, and --file, --column and --where are "
            "for data in a file. Give one or the other; a file's name goes after --file."
        )
    # Path.is_file would raise on a text that is too long for a name.
    if file := next((one for one in arguments if not readings(one) and isfile(one)), None):  # noqa: PTH113
        warn(f"{quoted(file)} is taken as data. To read that file, put --file before its name.")
    return source


def command(
    kind: Kind | None, *examples: str, name: str | None = None, text: str | None = None
) -> Callable[[Callable[..., Answer]], click.Command]:
    """Make a command of a function that returns an Answer. With a `kind`, it is given a Source.

    Its help is `text`, or else the function's docstring, and then the `examples` of arguments.
    """

    def decorate(function: Callable[..., Answer]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **options: Any) -> None:
            if kind:
                options["source"] = _source(kind, options)
            try:
                function(**options).show(as_json)
            except ValueError as error:  # how the library refuses input
                # Bad arguments are bad usage; a bad file is not.
                fault = DataError if kind and not options["source"].arguments else ConfigError
                raise fault(str(error).removesuffix(".") + ".") from error

        settings = {"ignore_unknown_options": kind not in (None, "TEXT")}
        made = click.command(name, context_settings=settings)(run)
        lines = "".join(f"\n  textcat metrics {made.name} {example}" for example in examples)
        made.help = f"{text or inspect.getdoc(function)}\n\n\b\nExample:{lines}"
        COMMANDS[function.__module__].append(made)
        made.params.append(
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, at full precision.")
        )
        made.params += _input_parameters(kind) if kind else []
        return made

    return decorate
