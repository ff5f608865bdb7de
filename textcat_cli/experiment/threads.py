"""Threads of this process, for tasks whose work is in compiled code that frees the interpreter.

Unlike worker processes, they need no copy of the documents' vectors each.
"""

import threading
from concurrent.futures import Future

from threadpoolctl import threadpool_limits

from textcat_cli.experiment.tasks import Outcome, Task, guarded
from textcat_cli.experiment.workload import Workload


class Threads:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._one_blas_thread = threadpool_limits(1)  # as in `perform`, for the same results

    def share(self, workload: Workload) -> None:
        self._workload = workload

    def submit(self, task: Task) -> Future[Outcome]:
        future: Future[Outcome] = Future()

        def perform() -> None:
            future.set_result(Outcome(list(guarded(task.recipes, task.run(self._workload)))))

        threading.Thread(target=perform, daemon=True).start()  # Ctrl-C need not wait for it
        return future

    def close(self) -> None:
        self._one_blas_thread.restore_original_limits()
