"""Keeping the exact scores of costly fits, so that a resumed grid or a new ensemble reuses them."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

import numpy as np

from textcat_cli.experiment.costs import Cost
from textcat_cli.experiment.digests import fit_key
from textcat_cli.experiment.store import Store
from textcat_cli.experiment.tasks import Fit, Scores, Task
from textcat_cli.experiment.workload import Workload


@dataclass(frozen=True)
class Checkpoints:
    store: Store
    corpus_key: str

    def run(self, task: Task, workload: Workload) -> Iterator[Scores]:
        """The task's results, from the store where they are there."""
        assert isinstance(task, Fit)
        (recipe,) = task.recipes
        for group in task.groups:
            key = fit_key(self.corpus_key, recipe, task.fold, group.categories)
            if kept := self.store.load(key, "scores", "cost", "size"):
                values, cost, size = kept
                yield Scores(recipe, task.fold, group, values, Cost(*cost.tolist()), int(size))
                continue
            for result in replace(task, groups=(group,)).run(workload):
                assert isinstance(result, Scores)
                cost = np.array(astuple(result.cost))
                self.store.save(key, scores=result.values, cost=cost, size=result.vectoriser_size)
                yield result
