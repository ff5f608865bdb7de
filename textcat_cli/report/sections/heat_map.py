"""The weighting × k heat map, or the nearest thing that the grid allows."""

from collections import Counter
from collections.abc import Callable, Iterable

from textcat_cli.report.blocks import Chart, Section
from textcat_cli.report.dimensions import WEIGHTING, Dimension, varied
from textcat_cli.report.ranking import Entry, Ranking, grouped
from textcat_cli.report.squares import Squares
from textcat_cli.report.words import encoder

MOST_ROWS = 40
MOST_ROWS_BY_CLASSIFIER = 24


def section(ranking: Ranking) -> Section:
    dimensions = varied(ranking)[:2]
    if not dimensions:
        said = "The grid varies neither the weighting, nor k, nor any option, so there is no map."
        return Section("heat-map", "Weighting and k", [said])
    weights = [Dimension("local"), Dimension("global")]
    if dimensions == [Dimension(WEIGHTING)] and _only_vary(ranking, weights):
        return Section("heat-map", "Local and global weight", [_chart(ranking, *weights)])
    if len(dimensions) == 1:
        dimensions.insert(0, Dimension("k" if dimensions[0].name == WEIGHTING else WEIGHTING))
    # The weighting goes down and k across; of two others, the longer goes across.
    down, across = sorted(
        dimensions,
        key=lambda d: (d.name != WEIGHTING, d.name == "k", len(d.labels(ranking.entries))),
    )
    heading = f"{'Weighting' if down.name == WEIGHTING else down.name} and {across.name}"
    return Section("heat-map", heading, [_chart(ranking, down, across)])


def _only_vary(ranking: Ranking, weights: list[Dimension]) -> bool:
    """Whether both weights vary, and every cell has them and the same reduction."""
    entries = ranking.entries
    alike = len({(encoder(e.settings), e.settings["reduction"]) for e in entries}) == 1
    return alike and all(len(weight.labels(entries)) > 1 for weight in weights)


def _chart(ranking: Ranking, down: Dimension, across: Dimension) -> Chart:
    row_of = _row_namer(ranking, down)
    by_row = grouped(ranking.entries, row_of)
    rows = list(by_row)[:MOST_ROWS]
    kept = [entry for row in rows for entry in by_row[row]]
    rows.sort(key=lambda row: down.number(by_row[row][0]) or 0)
    columns = across.labels(kept)
    places = grouped(kept, lambda e: (rows.index(row_of(e)), columns.index(across.label(e))))
    chosen = {place: entries[0] for place, entries in places.items()}
    squares = Squares(ranking, down.name, across.name, rows, columns, chosen)

    note = f"Each square is a score on the {ranking.split} documents."
    if len(chosen) < len(kept):
        note += f" Where several settings share a square, it shows the {ranking.chosen}"
        counts = Counter(entry.settings["classifier"] for entry in chosen.values())
        if any(len(_classifiers(entries)) > 1 for entries in places.values()):
            note += ": " + ", ".join(f"{name} in {n:,}" for name, n in counts.most_common())
        note += "."
    if down.name == WEIGHTING and len(rows) > 1 and ranking.run.winner:
        note += " Rows are in the order of their best validation scores."
    if across.name == "k" and "all" in columns:
        note += " Under “all”, every term is kept."
    if len(rows) < len(by_row):
        note += f" Only the first {len(rows)} of {len(by_row):,} rows are drawn."
    title = f"{ranking.run.select_by} by {down.name} and {across.name}"
    return Chart("heat-map", title, note + ranking.seeds, squares.size, squares.draw)


def _row_namer(ranking: Ranking, down: Dimension) -> Callable[[Entry], str]:
    """Classifiers get rows of their own where there is room, so that a row compares like things."""

    def with_classifier(entry: Entry) -> str:
        return f"{down.label(entry)}, {entry.settings['classifier']}"

    room = len(grouped(ranking.entries, with_classifier)) <= MOST_ROWS_BY_CLASSIFIER
    return with_classifier if room and len(_classifiers(ranking.entries)) > 1 else down.label


def _classifiers(entries: Iterable[Entry]) -> set[str]:
    return {entry.settings["classifier"] for entry in entries}
