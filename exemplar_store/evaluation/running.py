"""Running the cells of a study (folds, curve points, grid cells) on threads or on a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from threading import Event, Thread
from typing import TypeVar

from exemplar_store.core.errors import InputError
from exemplar_store.core.progress import reporter, task
from exemplar_store.models.kernels import cores, enlist

Shared = TypeVar("Shared")
Cell = TypeVar("Cell")
T = TypeVar("T")


@dataclass(frozen=True)
class Runner:
    """Where cells run. The results never depend on it."""

    jobs: int | None = None
    """How many cells run at once. By default, one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.jobs is not None and (type(self.jobs) is not int or self.jobs < 1):
            raise InputError(f"--jobs must be a whole number, 1 or more, not {self.jobs!r}.")
        if self.cluster is not None and not (isinstance(self.cluster, str) and self.cluster):
            raise InputError("--cluster needs the address of a Dask scheduler, as in HOST:8786.")
        if self.jobs and self.cluster:
            raise InputError(
                "Choose one of --jobs and --cluster. A cluster's workers have their own threads."
            )

    def map(
        self,
        function: Callable[[Shared, Cell], T],
        shared: Shared,
        cells: Sequence[Cell],
        description: str = "Evaluating",
    ) -> list[T]:
        """`function(shared, cell)` for each cell, in order. The first cell to fail fails them all.

        Threads share `shared`. For a cluster, the function must be a module's own, and it, the
        shared data, the cells and the results must pickle.
        """
        if self.cluster:
            from exemplar_store.evaluation.cluster import on_cluster

            coming = on_cluster(self.cluster, function, shared, cells)
        elif len(cells) == 1:
            # Its own tasks tell more of the progress than a count of cells would.
            return [function(shared, cells[0])]
        else:
            coming = _on_threads(min(self.jobs or cores(), cores()), function, shared, cells)
        results: list[T] = []
        with closing(coming), task(description) as advance:
            for result in coming:
                results.append(result)
                advance(len(results) / len(cells))
        return results


def _on_threads(
    jobs: int, function: Callable[[Shared, Cell], T], shared: Shared, cells: Sequence[Cell]
) -> Generator[T, None, None]:
    """The threads are daemons, unlike a pool's, so that Ctrl-C need not wait for a long fit."""
    futures: list[Future[T]] = [Future() for _ in cells]
    waiting, over = deque(zip(futures, cells, strict=True)), Event()

    def advance(share: float | None) -> None:
        """A cell that is no longer wanted hears of it as it reports its progress."""
        if over.is_set():
            raise CancelledError

    def work() -> None:
        enlist(max(1, cores() // len(threads)), over)
        reporter.set(lambda description: nullcontext(advance))
        with suppress(IndexError):
            while not over.is_set():
                future, cell = waiting.popleft()
                try:
                    future.set_result(function(shared, cell))
                except BaseException as error:
                    # The cells before it have all begun, and those after it are of no use.
                    waiting.clear()
                    future.set_exception(error)

    threads = [Thread(target=work, daemon=True) for _ in cells[:jobs]]
    try:
        for thread in threads:
            thread.start()
        for future in futures:
            if future.exception():
                over.set()
                for thread in threads:
                    thread.join()
            yield future.result()
    finally:
        over.set()
