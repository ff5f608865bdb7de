"""Agreement among raters."""

from collections.abc import Iterable

import numpy as np

from textcat_cli.metrics import checks


def agreement(
    matrix: Iterable[Iterable[float]] = (), *, m: Iterable[Iterable[float]] | None = None
) -> float:
    """Fleiss' kappa, (P − Pe) / (1 − Pe), of a tasks × ratings table of votes.

    P is the share of pairs of raters who agree on a task, and Pe the share that chance would
    give. `m` is another name for `matrix`.
    """
    votes = checks.counts(matrix if m is None else m)
    totals = votes.sum(axis=1)
    raters = totals[0]
    if (unequal := np.flatnonzero(totals != raters)).size:
        raise checks.TableError(
            f"its votes add up to {totals[unequal[0]]:.0f}, but the first row's to {raters:.0f}. "
            "Fleiss' kappa needs the same number of raters for every task.",
            row=int(unequal[0]),
        )
    if raters < 2:
        raise ValueError(f"kappa needs at least 2 raters, but each row adds up to {raters:.0f}")
    shares = votes.sum(axis=0) / votes.sum()
    by_chance = shares @ shares
    if by_chance == 1:
        raise ValueError("kappa is undefined when every vote is for the same rating")
    observed = (votes * (votes - 1)).sum(axis=1).mean() / (raters * (raters - 1))
    return float((observed - by_chance) / (1 - by_chance))
