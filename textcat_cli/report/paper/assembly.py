"""The paper's sections: all that the run allows, and a word on what it lacks."""

from collections.abc import Iterator
from itertools import product

from textcat_cli.errors import some
from textcat_cli.experiment.results import Run
from textcat_cli.report.blocks import Block, Section
from textcat_cli.report.paper import charts, example, printed, tables
from textcat_cli.report.paper.reproduction import Reproduction, is_local_global


def sections(run: Run) -> list[Section]:
    ours = Reproduction.of(run)
    blocks: list[Block] = [
        f"The paper is {printed.CITATION}. Its score is (precision + recall) / 2, and its "
        "“microavg” is the mean of those weighted by the categories' validation counts.",
        *_differences(ours),
    ]
    if ours.categories and "test" in run.truth:
        blocks += _experiments(ours)
    elif ours.categories:
        blocks.append(tables.table_2(ours))
    return [
        Section("paper", "Beside the paper", blocks),
        Section("example", "The paper's Example 1", example.blocks()),
    ]


def _experiments(ours: Reproduction) -> Iterator[Block]:
    on_test, honest = ours.local_global("test"), ours.local_global("validation")
    if (summary := tables.headlines(ours, on_test, honest)).rows:
        yield summary
    if on_test:
        yield charts.against_paper(ours, on_test, honest)
    yield tables.table_2(ours)
    if on_test:
        yield tables.table_3(ours, on_test, honest)
        yield tables.weightings(ours)
    if ours.table_4():
        yield tables.table_4(ours)
    yield from charts.against_k(ours)


def _differences(ours: Reproduction) -> Iterator[str]:
    """How this run falls short of the paper's study."""
    run = ours.run
    documents = tuple(run.manifest.corpus.documents[part] for part in printed.PARTS)
    if not ours.categories:
        yield "With none of the paper's categories, this run lacks Tables 2 to 4, Figures 4 and 5."
        return
    if documents != printed.DOCUMENTS:
        found, expected = (" / ".join(f"{n:,}" for n in s) for s in (documents, printed.DOCUMENTS))
        said = f"This run's parts hold {found} documents, where the paper's hold {expected}."
        if run.manifest.config["corpus"].get("name") == "reuters":
            said += " NLTK's copy has no stories without a topic, which makes it a little easier."
        yield said
    if not ours.complete:
        absent = [name for name in printed.CATEGORIES if name not in ours.categories]
        yield (
            f"Categories missing from this run: {some(absent, 10)}. The weighted means, the "
            "paper's too, are worked out over the rest."
        )
    if "test" not in run.truth:
        yield "This run has no test part: Tables 3 and 4 and Figures 4 and 5 are missing."
    elif missing := list(_missing(ours)):
        yield f"Missing from this run: {'; '.join(missing)}."


def _missing(ours: Reproduction) -> Iterator[str]:
    wanted = set(product(printed.LOCAL_WEIGHTS, printed.GLOBAL_WEIGHTS, printed.KS))
    found = {
        (cell.settings["local"], cell.settings["global"], cell.settings["k"])
        for cell in filter(is_local_global, ours.run.cells)
    }
    if lacking := wanted - found:
        yield f"{len(lacking)} of the {len(wanted)} local-global cells that Table 3 chooses among"
    if "validation" not in ours.run.truth:
        yield "a validation part, so the means are weighted by test counts"
    if absent := [tables.method(key) for key in printed.TABLE_4 if key not in ours.table_4()]:
        yield f"Table 4's {', '.join(absent)}"
    if absent := [name for name in ("entropy", "mi") if len(ours.against_k(name)) < 2]:
        yield f"the curve of log-{' and of log-'.join(absent)} in Figures 4 and 5"
