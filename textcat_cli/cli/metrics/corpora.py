"""Commands that look across many texts, and list the strongest of many pairs."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any

import click

from textcat_cli.cli.metrics.answer import Answer, table
from textcat_cli.cli.metrics.command import command
from textcat_cli.cli.metrics.source import Source
from textcat_cli.cli.metrics.texts import read_texts
from textcat_cli.errors import ConfigError, counted, warn

SHOWN = 20
WIDEST = 1000

_top = click.option(
    "--top",
    type=click.IntRange(1),
    help=f"List only the strongest pairs. The default is {SHOWN}, or all with --json.",
)


def _listing(header: tuple[str, ...], rows: Iterable[Any], total: int, top: int) -> Iterator[str]:
    if total:
        yield from table(header, rows)
    more = f"; --top shows more than these {top:,}" if total > top else ""
    yield f"({counted(total, 'pair')}{more})"


@command(
    "TEXT",
    '"oil prices rose today" "oil prices rose" --n 2',
    "--file data/tickets.csv --column text --top 5",
)
@click.option("-n", "--n", type=click.IntRange(1, 100), default=5, help="Run length (default 5).")
@click.option(
    "--minimum", type=click.FloatRange(0, 1), default=0.0, help="The least share to list."
)
@click.option("--lower", is_flag=True, help="Ignore case.")
@_top
def intertextuality(source: Source, n: int, minimum: float, lower: bool, top: int | None) -> Answer:
    """How much of each text is found in each other one.

    Texts are compared by their runs of n words. Standard input has a text on each line.
    """
    from textcat_cli.metrics.overlap import NgramIndex

    texts = [(text.name, text.read()) for text in read_texts(source, several=True)]
    if len(texts) < 2:
        raise ValueError(
            f"give at least two texts, not {len(texts)}. To take them from one file, add --lines "
            "or --column"
        )
    names = [name for name, _ in texts]
    index = NgramIndex([text.lower() if lower else text for _, text in texts], n)
    short = [name for name, words in zip(names, index.words, strict=True) if len(words) < n]
    if len(short) == len(names):
        raise ValueError(f"no text has {n} words, so there is nothing to compare. Lower --n")
    if short:
        warn(
            f"{counted(len(short), 'text')} of fewer than {n} words cannot overlap; the first is "
            f"{short[0]}. Lower --n to include them."
        )
    if click.get_current_context().params["as_json"] and top is None:
        # Streamed in the order of the texts, as all pairs need not fit in memory.
        every = (
            {"i": i, "j": j, "share": share}
            for i, others, shares in index.shares(minimum)
            for j, share in zip(others.tolist(), shares.tolist(), strict=True)
        )
        return Answer({"texts": names, "intertextuality": every}, ())
    total, pairs = _strongest(index.shares(minimum), top or SHOWN)
    listed = [{"i": i, "j": j, "share": share} for share, i, j in pairs]
    rows = ((share, names[i], names[j]) for share, i, j in pairs)
    return Answer(
        {"texts": names, "intertextuality": listed},
        _listing(("share", "of", "is in"), rows, total, top or SHOWN),
    )


def _strongest(
    found: Iterable[tuple[int, Any, Any]], top: int
) -> tuple[int, Iterable[tuple[float, int, int]]]:
    """The number of overlapping pairs, and the `top` of them as (share, i, j)."""
    total = 0
    # A heap with the weakest pair first. Of equal shares, the later pair is the weaker.
    best: list[tuple[float, int, int]] = []
    for i, others, shares in found:
        total += len(others)
        better = shares > (best[0][0] if len(best) == top else 0)
        for j, share in zip(others[better].tolist(), shares[better].tolist(), strict=True):
            (heapq.heappushpop if len(best) == top else heapq.heappush)(best, (share, -i, -j))
    return total, [(share, -i, -j) for share, i, j in sorted(best, reverse=True)]


@command(
    "TEXT",
    '"red wine and white wine and red wine"',
    "--file data/tickets.csv --column text --window 1 2 --term1 my",
)
@click.option(
    "--window",
    type=click.IntRange(-WIDEST, WIDEST),
    nargs=2,
    default=(-1, -1),
    metavar="FIRST LAST",
    help="Offsets from the anchor, both included; 0 is the anchor. The default, -1 -1, is the "
    "word before it.",
)
@click.option("--term1", multiple=True, metavar="WORD", help="Only this anchor. May be repeated.")
@click.option("--term2", multiple=True, metavar="WORD", help="Count only this. May be repeated.")
@click.option("--normalize", is_flag=True, help="Ignore case, and trim punctuation from words.")
@_top
def cooccurrence(
    source: Source,
    window: tuple[int, int],
    term1: tuple[str, ...],
    term2: tuple[str, ...],
    normalize: bool,
    top: int | None,
) -> Answer:
    """How often each word occurs near each other one.

    Files of any size are streamed. A window crosses lines, but not from one text to the next.
    """
    from textcat_cli.metrics.neighbours import NeighbourCounter
    from textcat_cli.metrics.words import tokens_across, trimmed

    def normal(tokens: Iterable[str]) -> Iterator[str]:
        return trimmed(map(str.lower, tokens)) if normalize else iter(tokens)

    if window[0] > window[1]:
        raise ConfigError(f"--window {window[0]} {window[1]} must go from low to high.")
    filters = (set(normal(terms)).__contains__ if terms else None for terms in (term1, term2))
    counter = NeighbourCounter(window, *filters)
    for text in read_texts(source):
        counter.add(normal(tokens_across(text.pieces)))
    if not counter.tokens:
        raise ValueError("there are no words in the input")

    counts = counter.counts
    total = sum(map(len, counts.values()))
    pairs = ((-n, anchor, word) for anchor, row in counts.items() for word, n in row.items())
    rows = [(-n, anchor, word) for n, anchor, word in heapq.nsmallest(top or SHOWN, pairs)]
    if top:
        counts = {}
        for n, anchor, word in rows:
            counts.setdefault(anchor, {})[word] = n
    lines = _listing(("count", "anchor", "word"), rows, total, top or SHOWN)
    return Answer({"cooccurrence": counts}, lines)
