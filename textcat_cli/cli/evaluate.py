"""The command `evaluate`: its flags, its floors for CI, and what it prints."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import textcat_cli
from textcat_cli.cli import common, outcome
from textcat_cli.cli.common import PATH, flag, note, option, print_json, print_table
from textcat_cli.errors import ConfigError, counted, did_you_mean

if TYPE_CHECKING:
    from textcat_cli.workflows.evaluate import Evaluation

# A score that equals its floor on paper may be this much lower in floating point.
ROUNDING = 1e-12
# The scores of `evaluate` that exist only with another option.
NEEDS = {"coverage": "precision", "precision_given": "precision", "difference": "against"}


@click.command()
@common.model_argument
@click.argument("data", type=PATH)
@common.set_option
@option("--errors FILE", PATH, f"List its wrong answers in this table: {common.TABLES}.")
@option(
    "--precision P",
    float,
    "Add the coverage and precision_given that `predict --precision P` would have.",
)
@option("--against MODEL", PATH, "Add the difference from this one's score, with a paired test.")
@option(
    "--fail-under SCORE=X",
    str,
    "Exit with status 3 if that score is lower, as in accuracy=0.9. May be repeated.",
    multiple=True,
)
@option("--by COLUMN", str, "Add the scores for each value of this column, such as the channel.")
@flag("--include-learned", "Also score the documents that the model learned from.")
@common.json_option
def evaluate(
    model_file: Path, data: Path, fail_under: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Score a model, or anyone's predictions, on labelled documents.

    Either MODEL may be a table with the column `predicted`, and `id` or `text` to match by.
    DATA is read with the corpus options that a model was trained with. Documents that it
    learned from are left out, since they say nothing of new ones.

    \b
    Example:
      textcat evaluate tickets.model data/later-tickets.csv --errors wrong.csv
      textcat evaluate tickets.model data/later-tickets.csv --fail-under accuracy=0.6
    """
    floors = [_parse_floor(typed, options) for typed in fail_under]
    result = textcat_cli.evaluate(model_file, data, **options)
    if as_json:
        print_json(result.as_dict())
    else:
        _print_evaluation(result, options["by"])
    failed = False
    for name, floor in floors:
        value = result.scores[name]
        if value is None or value < floor - ROUNDING:
            shown = "undefined" if value is None else f"{value:.6g}"
            note(f"Failed: {name} is {shown}, and --fail-under asks for {floor:g}.")
            failed = True
    if failed:
        click.get_current_context().exit(common.FAILED_GATE)


def _parse_floor(typed: str, options: dict[str, Any]) -> tuple[str, float]:
    """The score's name and its least value, from `--fail-under SCORE=X`."""
    from textcat_cli.metrics.scoring import SCORE_NAMES

    name, _, number = (part.strip() for part in typed.partition("="))
    try:
        floor = float(number)
    except ValueError:
        floor = math.nan
    lowest = -1 if name == "difference" else 0
    if name == "calibration_error":
        fault = "a lower calibration_error is a better one, so it can have no floor."
    elif not lowest <= floor <= 1:
        fault = f"give a score's name and a number from {lowest} to 1, as in accuracy=0.9."
    elif name not in (names := (*SCORE_NAMES, *NEEDS)):
        fault = f"there is no score {name!r}. {did_you_mean(name, names)}"
    elif name in NEEDS and options[NEEDS[name]] is None:
        fault = f"{name} is measured only with --{NEEDS[name]}. Add that option."
    else:
        return name, floor
    raise ConfigError(f"--fail-under {typed}: {fault}")


def _print_evaluation(result: "Evaluation", by: str | None) -> None:
    found = result.as_dict()
    categories = [{"category": name, **scores} for name, scores in found["categories"].items()]
    print_table("Per category", list(categories[0]), ([*one.values()] for one in categories))
    if found["confusions"]:
        rows = ([value or "(none)" for value in one.values()] for one in found["confusions"])
        print_table("Commonest confusions", list(found["confusions"][0]), rows)
    if by:
        first, groups = found["select_by"], found["groups"].items()
        rest = [k for k in ("baseline", "macro_f1", "coverage", "precision_given") if k in found]
        table = [
            [k, g["documents"], g[first], *(g["interval"] or [None] * 2), *map(g.get, rest)]
            for k, g in groups
        ]
        print_table("Per group", [by, "documents", first, "low", "high", *rest], table)
    if levels := found.get("levels"):
        print_table("Per level", list(levels[0]), ([*one.values()] for one in levels))
    scores = [(k, v, found["baselines"].get(k)) for k, v in result.scores.items() if v is not None]
    title = f"Overall, on {counted(found['documents'], 'document')}"
    if result.learned:
        title += f" ({result.learned:,} more were learned, and are left out)"
    print_table(title, ["score", "value", "baseline"], scores)
    common.print_wrapped(*result.standing.remarks())
    if others := found.get("not_compared"):
        click.echo(
            f"Compared on the {found['compared']:,} documents of the shared categories. The "
            f"other {others:,} are in a category that only one model has."
        )
    if "difference" in found:
        difference = f"{outcome.difference(found)}, p = {found['p']:.3g}"
        click.echo(f"Difference in {found['select_by']} from the other model: {difference}")
        better_or_worse = "better" if found["difference"] > 0 else "worse"
        outcome.print_verdict(found["p"], f"This model is {better_or_worse}")
