"""The commands for looking at new documents in bulk: `count` and `drift`."""

from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import textcat_cli
from textcat_cli.cli import common
from textcat_cli.cli.common import PATH, TABLES, option, print_table, print_wrapped
from textcat_cli.cli.progress import progress
from textcat_cli.errors import counted, some
from textcat_cli.files import check_output

if TYPE_CHECKING:
    from textcat_cli.workflows.drift import Drift


@click.command()
@common.model_argument
@click.argument("file", type=PATH)
@common.set_option
@option("--by COLUMN", str, "Also count for each value of this column, such as the wave.")
@option("--weight COLUMN", str, "Weigh the rows by this column of survey weights.")
@option("--out FILE", PATH, f"Write the shares to this table: {TABLES}.")
@option("--plot FILE", PATH, "Save a picture of them: .png, .svg or .pdf.")
@common.json_option
def count(model_file: Path, file: Path, as_json: bool, **options: Any) -> None:
    """Estimate each category's share of the documents, with a 95% interval.

    The shares are corrected for the model's errors. If a random sample of FILE's rows has labels,
    those are used, and the shares then hold even if the documents have changed since training.

    \b
    Example:
      textcat count tickets.model data/survey.csv --by wave --weight weight --plot shares.png
    """
    from textcat_cli.workflows.tallies import ASSUMPTIONS

    for out in (options["out"], options["plot"]):
        check_output(out, model_file)
    model = textcat_cli.load_model(model_file)
    with progress() as show:
        found = textcat_cli.count(model, file, progress=show, **options)
    if as_json:
        return common.print_json(found.as_dict())
    parts = {"All": found} | {f"{options['by']} {k}": part for k, part in found.groups.items()}
    order = sorted(found.shares, key=lambda category: -found.shares[category].share)
    for name, part in parts.items():
        if rows := [
            [category, *astuple(part.shares[category])] for category in order if part.shares
        ]:
            title = common.printable(f"{name}: {counted(part.documents, 'document')}")
            print_table(title, ["category", "share", "low", "high"], rows)
    for basis, assumption in ASSUMPTIONS.items():
        if resting := [name for name, part in parts.items() if part.basis == basis]:
            mixed = any(part.basis not in (basis, None) for part in parts.values())
            print_wrapped(f"The shares{f' of {some(resting)}' * mixed} rest on {assumption}.")


@click.command()
@common.model_argument
@click.argument("file", type=PATH)
@common.set_option
@common.json_option
def drift(model_file: Path, file: Path, as_json: bool, **options: Any) -> None:
    """Check whether new documents are like those that the model was tested on.

    It needs no labels. If too many are unfamiliar, it shows their topics and exits with status 3.
    A changed mix of the known categories is reported, but is no drift.

    \b
    Example:
      textcat drift tickets.model data/later-tickets.csv
    """
    model = textcat_cli.load_model(model_file)
    with progress() as show:
        found = textcat_cli.drift(model, file, progress=show, **options)
    if as_json:
        common.print_json(found.as_dict())
    else:
        _print_drift(found)
    if found.drifted:
        click.get_current_context().exit(common.FAILED_GATE)


def _print_drift(found: "Drift") -> None:
    for topic in found.topics:
        common.print_cluster(f"New topic, {counted(topic.size, 'document')}", topic)
    if found.mix:
        rows = ([name, *shares.values()] for name, shares in found.mix.items())
        print_table("The mix of known categories has changed", ["category", "before", "now"], rows)
    expected = [[f"{one.precision or 'none'}", *astuple(one)[1:]] for one in found.expected]
    header = ["precision", "coverage", "precision_given", "level"]
    shown = slice(None if found.expected[0].level else -1)
    title = "What to expect of --precision now, as an estimate"
    print_table(title, header[shown], (row[shown] for row in expected))
    judged = f"the {found.judged:,} documents judged (p = {found.p:.2g})"
    if found.drifted:
        print_wrapped(
            f"Drift: roughly {found.unfamiliar:.0%} of {judged} are unlike the held-out ones, so a "
            "promised precision may not hold. Label a random sample of them, and train again."
        )
    else:
        print_wrapped(f"No drift was found in {judged}.")
