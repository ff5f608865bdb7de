"""Tables 2 to 4, and two that sum them up: the printed number, ours, and the difference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcat_cli.errors import counted
from textcat_cli.report.blocks import Column, Table
from textcat_cli.report.paper import printed
from textcat_cli.report.paper.reproduction import Choice, Reproduction, Result, is_local_global
from textcat_cli.report.words import change, points, weighting

TOTAL = "weighted mean"
_WORDS = {"svd": "SVD", "truncate": "Truncation", "mbr": "MBR", "neural": "neural"}


@dataclass(frozen=True)
class Filled:
    column: Column
    values: Sequence[str]


def method(key: tuple[str, str]) -> str:
    return " + ".join(_WORDS[word] for word in key)


def table_2(ours: Reproduction) -> Table:
    counts = ours.run.manifest.corpus.counts
    columns = [Column("Category", "text")]
    for part in printed.PARTS:
        columns += [Column(title, group=part.capitalize()) for title in ("Paper", "Ours", "Diff.")]
    rows, equal = [], 0
    for name, theirs in printed.TABLE_2.items():
        if name in ours.categories:
            rows.append([name])
            for part, expected in zip(printed.PARTS, theirs, strict=True):
                found = counts[part][ours.run.categories.index(name)]
                rows[-1] += [str(expected), str(found), f"{found - expected:+}".replace("+0", "0")]
                equal += found == expected
    note = f"{equal} of the {len(printed.PARTS) * len(rows)} counts are as printed."
    return Table("table-2", "Table 2. Stories in each category", columns, rows, note)


def table_3(ours: Reproduction, on_test: Choice, honest: Choice | None) -> Table:
    theirs, group = ours.theirs(printed.TABLE_3), "Local-global, chosen on test"
    used = [printed.TABLE_3_WEIGHTINGS[name] for name in ours.categories]
    filled = [
        *_beside(group, theirs, on_test.result),
        Filled(Column("Paper", "text", "Weighting chosen on test"), [*used, ""]),
        Filled(Column("Ours, with k", "text", "Weighting chosen on test"), _used(on_test)),
    ]
    if honest:
        group = "Chosen on validation"
        filled += [
            Filled(Column("Ours", group=group), [*map(points, honest.result.column)]),
            Filled(Column("Weighting, k", "text", group), _used(honest)),
        ]
    if mi := ours.table_4().get(("svd", "mbr")):
        filled += _beside("Mutual information", ours.theirs(printed.TABLE_4["svd", "mbr"]), mi)
    cells = counted(sum(map(is_local_global, ours.run.cells)), "local-global cell")
    note = (
        f"All are test scores of SVD + MBR. Each category takes its best of {cells}; mutual "
        f"information is at k = {printed.TABLE_4_K}. Chosen on test, our categories differ from "
        f"the paper's by {_gap(theirs, on_test.result)} points on average."
    )
    title = "Table 3. The best local-global weighting, and mutual information"
    return Table("table-3", title, *_laid_out(ours, filled), note, total=True)


def table_4(ours: Reproduction) -> Table:
    filled = [
        column
        for key, result in ours.table_4().items()
        for column in _beside(method(key), ours.theirs(printed.TABLE_4[key]), result)
    ]
    note = f"Test scores with log counts, mutual information and k = {printed.TABLE_4_K}."
    title = "Table 4. SVD against truncation, and MBR against the neural net"
    return Table("table-4", title, *_laid_out(ours, filled), note, total=True)


def headlines(ours: Reproduction, on_test: Choice | None, honest: Choice | None) -> Table:
    def row(name: str, result: Result, scores: printed.Scores | None = None) -> list[str]:
        if scores is None:
            return [name, "", points(result.overall), "", ""]
        theirs = ours.theirs(scores)
        overall = (points(theirs.overall), points(result.overall))
        return [name, *overall, change(result.overall, theirs.overall), _gap(theirs, result)]

    rows = []
    if on_test:
        rows.append(row("Local-global SVD + MBR, chosen on test", on_test.result, printed.TABLE_3))
    if honest:
        rows.append(row("The same, chosen on validation", honest.result))
    for key, result in ours.table_4().items():
        rows.append(row(f"Mutual information: {method(key)}", result, printed.TABLE_4[key]))
    note = (
        "The paper's way, each category's best test score, flatters. The choice made on "
        "validation is the one to expect on new documents."
    )
    if blind := ours.find("entropy", "truncate", "mbr", printed.TABLE_4_K):
        rows.append(row("Log-entropy: Truncation + MBR", blind))
        note += " For log-entropy truncation the paper prints no score, and says that it fails."
    columns = [
        Column("Experiment", "text"),
        *(Column(title, group="Weighted mean") for title in ("Paper", "Ours", "Diff.")),
        Column("Mean gap per category"),
    ]
    return Table("headlines", "The paper's scores and ours", columns, rows, note)


def weightings(ours: Reproduction) -> Table:
    cells = list(filter(is_local_global, ours.run.cells))

    def score(name: str) -> str:
        found = [cell for cell in cells if weighting(cell.settings) == name]
        return points(ours.mean(found).overall) if found else ""

    columns = [Column(name, group="Global weight") for name in printed.GLOBAL_WEIGHTS]
    rows = [
        [local, *(score(f"{local}-{name}") for name in printed.GLOBAL_WEIGHTS)]
        for local in printed.LOCAL_WEIGHTS
    ]
    note = (
        "The weighted mean on test of SVD + MBR, averaged over k. The paper gives no such table; "
        "it ranks log-entropy and log-idf first, then binary-entropy and binary-idf."
    )
    columns.insert(0, Column("Local weight", "text"))
    return Table("weightings", "The local-global weightings", columns, rows, note)


def _beside(group: str, theirs: Result, ours: Result) -> list[Filled]:
    return [
        Filled(Column("Paper", group=group), [*map(points, theirs.column)]),
        Filled(Column("Ours", group=group), [*map(points, ours.column)]),
        Filled(Column("Diff.", group=group), [*map(change, ours.column, theirs.column)]),
    ]


def _used(choice: Choice) -> list[str]:
    return [*(f"{weighting(cell.settings)}, {cell.settings['k']}" for cell in choice.cells), ""]


def _gap(theirs: Result, ours: Result) -> str:
    return points(np.abs(ours.by_category - theirs.by_category).mean())


def _laid_out(ours: Reproduction, filled: list[Filled]) -> tuple[list[Column], list[list[str]]]:
    filled = [Filled(Column("Category", "text"), [*ours.categories, TOTAL]), *filled]
    rows = zip(*(one.values for one in filled), strict=True)
    return [one.column for one in filled], [list(row) for row in rows]
