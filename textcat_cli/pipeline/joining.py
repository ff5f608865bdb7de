"""Joining the pipelines that workers fitted for a share of the categories each.

Apart, each would weight every new document again, and store its own copy of the term weights.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textcat_cli.pipeline.fitting import FittedPipeline


def joined(pipelines: Sequence[FittedPipeline]) -> list[FittedPipeline]:
    """As few pipelines as give the same scores."""
    alike: list[list[FittedPipeline]] = []
    for pipeline in pipelines:
        if alike and _same_input(alike[-1][0], pipeline):
            alike[-1].append(pipeline)
        else:
            alike.append([pipeline])
    result = []
    for first, *rest in alike:
        if rest and (whole := first.classifier.joined([one.classifier for one in rest])):
            categories = tuple(c for one in (first, *rest) for c in one.group.categories)
            group = replace(first.group, categories=categories)
            result.append(FittedPipeline(group, first.space, whole))
        else:
            result += [first, *rest]
    return result


def _same_input(one: FittedPipeline, other: FittedPipeline) -> bool:
    if one.group.parent != other.group.parent or one.space.svd or other.space.svd:
        return False
    ours, theirs = one.space.weighting, other.space.weighting
    learned = ours.learned if ours else ()
    return all(np.array_equal(getattr(ours, name), getattr(theirs, name)) for name in learned)
