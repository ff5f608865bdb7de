"""How results are printed: a run, a study, a model, and the test between two scores."""

from typing import TYPE_CHECKING, Any

import click

from textcat_cli.cli.common import print_table, print_wrapped, printable
from textcat_cli.errors import counted

if TYPE_CHECKING:
    from textcat_cli import AcrossCorpora, Model, Repeats, Run

# The most rows of each table. The run's CSV files have them all.
MOST_CATEGORIES = 25
MOST_SETTINGS = 5


def print_run(run: "Run", repeats: "Repeats | None") -> None:
    print_split(run.manifest.corpus.split)
    if run.cells and "validation" in run.truth:
        _print_best_per_category(run)
    print_ranking(run)
    if run.winner:
        print_cell(run, run.winner.id, suffix=" of the first draw" if repeats else "")
    if repeats:
        rows = [
            [one.id, *(f"{s.mean():.4f} ± {s.std(ddof=1):.4f}" for s in one.scores.values())]
            for one in repeats.settings[:MOST_SETTINGS]
        ]
        over = f"over {len(repeats.draws)} draws ({run.select_by}, mean ± standard deviation)"
        click.echo()
        print_table(f"{_ranking_title(run)} {over}", ["cell", *run.truth], rows)


def print_split(how: str) -> None:
    """The sentence that says how the documents were split. Old runs and models have none."""
    if how:
        print_wrapped(how)
        click.echo()


def _print_best_per_category(run: "Run") -> None:
    split = run.final_split
    names = ("precision", "recall", run.category_score)
    rows = [
        [run.categories[i], cell.id, *(float(getattr(cell.tally[split], n)[i]) for n in names)]
        for i, cell in enumerate(run.best_per_category("validation")[:MOST_CATEGORIES])
    ]
    title = f"Best cell per category, chosen on validation; scores on {split}"
    if len(run.categories) > MOST_CATEGORIES:
        title += f" (the commonest {MOST_CATEGORIES}; best.csv has all {len(run.categories)})"
    print_table(title, ["category", "cell", *names], rows)


def print_ranking(run: "Run") -> None:
    rows = [
        [cells[0].id, *(run.mean(cells, split) for split in run.truth)]
        for cells in run.ranking[:MOST_SETTINGS]
    ]
    if rows:
        seeds = max(map(len, run.ranking))
        mean = f", mean of {seeds} seeds" if seeds > 1 else ""
        print_table(f"{_ranking_title(run)} ({run.select_by}{mean})", ["cell", *run.truth], rows)


def _ranking_title(run: "Run") -> str:
    return "Best cells on validation" if "validation" in run.truth else "First cells"


def print_choice(run: "Run", cell: str, named: bool) -> None:
    """The ranking, and the cell that `train` saved, be it the winner or one that was `named`."""
    print_split(run.manifest.corpus.split)
    print_ranking(run)
    passed_over = run.winner and run.winner.id != cell
    print_cell(run, cell, chosen=named or bool(passed_over) or not run.winner)
    if passed_over and not named:
        print_wrapped(
            "The first cell is not saved if it asks an LLM, cannot predict every category of the "
            "codebook, or was scored on too few documents to choose by."
        )


def print_cell(run: "Run", cell: str, chosen: bool = False, suffix: str = "") -> None:
    """A cell's scores beside their baselines, and remarks such as a category never predicted.

    It is the cell that the user has `chosen`, or else the best: a winner if it beats the baseline.
    """
    standings = {split: run.standing(run.cell(cell), split) for split in run.truth}
    best = "Winner" if next(iter(standings.values())).beats_baseline else "Best cell"
    rows = []
    for split, one in standings.items():
        for name in one.shown:
            interval = "{:.4f} to {:.4f}".format(*one.intervals[name])
            rows.append([name, split, one.scores[name], interval, one.baselines[name]])
    title = f"{'Chosen' if chosen else best}{suffix}: {printable(cell)}"
    print_table(title, ["score", "on", "value", "95% interval", "baseline"], rows)
    remarks = [
        f"On {split}: {remark}" if len(standings) > 1 else remark
        for split, standing in standings.items()
        for remark in standing.remarks()
    ]
    print_wrapped(*remarks)
    if remarks:
        click.echo()


def print_ranks(across: "AcrossCorpora") -> None:
    if across.friedman:
        rows = [[cell, f"{rank:9.1f}", *scores] for cell, rank, *scores in across.best_rows()]
        title = f"Best cells by mean rank, with their {across.first.select_by} on test"
        print_table(title, ["cell", "mean rank", *across.runs], rows)
    click.echo(across.verdict)


def print_model(model: "Model") -> None:
    found = model.info()
    click.echo(f"Cell: {printable(found['cell'])}")
    _print_pairs(found["settings"])
    categories = found["categories"]
    each = "one label" if found["one_label"] else "any number of labels"
    each = "one path" if "levels" in found else each
    click.echo(f"{counted(len(categories), 'category', 'categories')}, {each} for a document:")
    print_wrapped(", ".join(categories), indent="  ")
    source = f" of {printable(found['source'])}" if found["source"] else ""
    click.echo(f"Learned from {learned_from(found)}{source}")
    _print_pairs({key: "+".join(names) for key, names in found["columns"].items()})
    click.echo("Made with")
    _print_pairs(found["versions"])
    click.echo()
    print_split(found["split"])
    if standing := model.origin.standing:
        rows = [[name, score, standing.baselines[name]] for name, score in standing.scores.items()]
        print_table("Scores on validation", ["score", "value", "baseline"], rows)
        print_wrapped(*standing.remarks())
    elif found["validation"]:
        print_table("Scores on validation", ["score", "value"], found["validation"].items())
    print_coverage(found)


def learned_from(found: dict[str, Any]) -> str:
    """What a model learned from, given its `info()`."""
    guessed = found["settings"].get("model_labelled") or 0
    others = {"model-labelled": guessed, "unlabelled": max(found["pile"] - guessed, 0)}
    more = "".join(f" and {count:,} {kind}" for kind, count in others.items() if count)
    return counted(found["documents"] - guessed, "labelled document" if more else "document") + more


def print_coverage(found: dict[str, Any]) -> None:
    """The precisions that a model can promise, from its `info()`, after any levels' scores."""
    levels, scores = found.get("levels", []), ["level", "accuracy", "baseline", "macro_f1"]
    if levels and "accuracy" in levels[0]:
        print_table("Each level on validation", scores, ([*map(one.get, scores)] for one in levels))
    if found["calibration_error"] is None:
        click.echo(f"No --confidence or --precision, as {found['why_no_confidence']}")
        return
    header = [*["level"] * bool(levels), "precision", "coverage", "precision_given"]
    promises = [
        level | one | {"precision": f"{one['precision']:g}"}
        for level in levels or [found]
        for one in level["coverage"]
    ]
    rows = [[one[key] or "-" for key in header] for one in promises]
    title = (
        f"What --precision gives on {counted(found['held_out'], 'held-out document')} "
        f"(calibration error {found['calibration_error']:.3f})"
    )
    if any(not one["coverage"] for one in promises):
        title += ". A dash means no promise"
    print_table(title, header, rows)


def _print_pairs(values: dict[str, Any]) -> None:
    pairs = (f"{key}={as_in_config(value)}" for key, value in values.items() if value is not None)
    print_wrapped(" ".join(pairs), indent="  ")


def as_in_config(value: object) -> object:
    """A setting as a config would spell it: `true`, and 0.3 rather than 0.3000."""
    return str(value).lower() if isinstance(value, bool | float) else value


def difference(test: dict[str, Any]) -> str:
    """`test` is the JSON of `compare` or of `evaluate --against`."""
    return "{:+.4f} (95% interval {:+.4f} to {:+.4f})".format(test["difference"], *test["interval"])


def print_verdict(p: float, if_significant: str, sample: str = "documents") -> None:
    from textcat_cli.metrics.significance import ALPHA

    verdict = if_significant if p <= ALPHA else f"These {sample} cannot tell the two apart"
    click.echo(f"{verdict}, at the 5% level.")
