"""The same tasks on a Dask cluster. Nothing passes through a file system."""

import warnings
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import distributed

from textcat_cli.errors import ConfigError, TextcatError
from textcat_cli.experiment.store import METHOD
from textcat_cli.experiment.tasks import Failure, Outcome, Task, perform
from textcat_cli.experiment.workload import Workload

CONNECT_SECONDS = 5
WORKER_SECONDS = 20


class _Holder(distributed.WorkerPlugin):
    """Gives the workload once to each worker, even one that joins late or is restarted.

    Scattered data would not do: Dask drops its spare copies, and cannot remake the last one.
    """

    def __init__(self, workload: Workload) -> None:
        self.workload = workload


def _perform(task: Task, holder: str) -> Outcome:
    held = distributed.get_worker().plugins[holder]
    assert isinstance(held, _Holder)
    return perform(task, held.workload)


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._holder = address, ""
        try:
            self._client: Any = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except ValueError as error:
            raise ConfigError(f"--scheduler {address}: {error}. Use tcp://HOST:PORT.") from None
        except OSError:
            raise TextcatError(
                f"no Dask scheduler answered at {address} within {CONNECT_SECONDS} seconds. "
                "Start one with `dask scheduler`, and check the address."
            ) from None
        try:
            self.slots = 2 * self._count_workers()  # one task running and one on its way
        except BaseException:
            self.close()
            raise

    def share(self, workload: Workload) -> None:
        self._holder = f"textcat-{self._client.id}"
        self._client.register_plugin(_Holder(workload), name=self._holder)

    def submit(self, task: Task) -> Future[Outcome]:
        future: Future[Outcome] = Future()

        def relay(theirs: Any) -> None:
            try:
                future.set_result(theirs.result())
            except distributed.KilledWorker:
                future.set_result(Outcome([Failure(task.recipes, "it kept killing its workers")]))
            except BaseException as error:  # noqa: BLE001 - handed to the thread that waits
                future.set_exception(self._lost(error))

        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")  # SVD coordinates
                theirs = self._client.submit(_perform, task, self._holder, pure=False)
        except Exception as error:
            raise self._lost(error) from error
        theirs.add_done_callback(relay)
        return future

    def close(self) -> None:
        if self._holder and self._client.status == "running":
            with suppress(OSError):  # the scheduler has gone, and its copy with it
                self._client.unregister_worker_plugin(self._holder)
        self._client.close()

    def _count_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise TextcatError(
                f"the scheduler at {self._address} has no workers. "
                f"Start some with `dask worker {self._address} --nthreads 1`."
            ) from None

        def method() -> int:  # nested, so that it travels even to a worker without textcat
            from textcat_cli.experiment import store

            return store.METHOD

        versions = self._client.run(method, on_error="return")
        for worker, version in versions.items():
            if version != METHOD:
                raise TextcatError(
                    f"the worker {worker} lacks this version of textcat. Install it there."
                )
        return len(versions)

    def _lost(self, error: BaseException) -> TextcatError:
        return TextcatError(
            f"lost the cluster at {self._address} ({type(error).__name__}). "
            "Finished cells are kept: run the same command again when it is back."
        )
