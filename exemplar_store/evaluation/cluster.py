"""Cells on a Dask cluster.

The tasks hold only bytes and functions of the standard library, so the scheduler needs no copy of
this package.
"""

import logging
import operator
import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from threading import Lock
from typing import Any, NamedTuple

from exemplar_store.core.errors import ExemplarError, MissingExtraError

_PACKAGE = "exemplar-store"
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30
"""Long enough for a dead worker to be restarted."""
_POLL_SECONDS = 1


class ClusterError(ExemplarError):
    """The cluster cannot be reached, or cannot do the work."""


class _Failure(NamedTuple):
    """One of our errors. Not all of them can be built again from their message, as pickle would."""

    kind: type[ExemplarError]
    message: str


class _Parcel:
    """The function and the shared data. Each worker unpacks them once, and passes on the bytes."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._contents: Any = None
        self._lock = Lock()

    def __reduce__(self) -> tuple[type["_Parcel"], tuple[bytes]]:
        return _Parcel, (self._packed,)

    def __call__(self, cell: bytes) -> bytes:
        with self._lock:
            self._contents = self._contents or pickle.loads(self._packed)
        function, shared = self._contents
        try:
            return pickle.dumps(function(shared, pickle.loads(cell)))
        except ExemplarError as error:
            return pickle.dumps(_Failure(type(error), str(error)))


def on_cluster(
    address: str, function: Callable[[Any, Any], Any], shared: Any, cells: Sequence[Any]
) -> Generator[Any, None, None]:
    try:
        import dask
        from distributed import Client, KilledWorker
    except ImportError:
        raise MissingExtraError("--cluster", "cluster") from None

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise ClusterError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from None
    checked: set[str] = set()
    # Dask logs a traceback when it loses the scheduler, which the error below says better.
    log = logging.getLogger("distributed.client")
    log.disabled = True
    try:
        _check_workers(client, checked)
        # Scattered data would die with its worker. The scheduler keeps a task, and runs it again.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            packed = pickle.dumps(_Parcel(pickle.dumps((function, shared))))
            parcel = client.submit(pickle.loads, packed, pure=False)
            packed_cells = [pickle.dumps(cell) for cell in cells]
            futures = client.map(operator.call, [parcel] * len(cells), packed_cells, pure=False)
        for future in futures:
            result = pickle.loads(_awaited(future, client, checked))
            if isinstance(result, _Failure):
                raise result.kind.__new__(result.kind, result.message)
            yield result
        _check_workers(client, checked)
    except KilledWorker:
        raise ClusterError(
            "Workers died again and again on the same cell, most likely for want of memory. Give "
            "them a higher --memory-limit or fewer --nthreads."
        ) from None
    except (OSError, CancelledError):
        raise ClusterError(
            f"The Dask scheduler at {address!r} stopped answering. Start it, and run this again."
        ) from None
    finally:
        client.close()
        log.disabled = False


def _awaited(future: Any, client: Any, checked: set[str]) -> Any:
    while True:
        with suppress(TimeoutError):
            return future.result(_POLL_SECONDS)
        _check_workers(client, checked)


def _check_workers(client: Any, checked: set[str]) -> None:
    """Refuse a cluster without workers, and any worker, however late it joins, with other code."""
    try:
        client.wait_for_workers(1, _WORKER_SECONDS)
    except TimeoutError:
        raise ClusterError(
            f"The cluster has had no worker for {_WORKER_SECONDS} seconds. Start one with "
            f"`dask worker {client.scheduler.address}`."
        ) from None
    if not (new := sorted(client.nthreads().keys() - checked)):
        return
    ours = version(_PACKAGE)
    for worker, theirs in client.run(version, _PACKAGE, workers=new, on_error="return").items():
        if isinstance(theirs, ImportError | str) and theirs != ours:
            found = f"version {theirs}" if isinstance(theirs, str) else "no copy"
            raise ClusterError(
                f"The worker at {worker} has {found} of {_PACKAGE}. Install version {ours} "
                "wherever a worker runs, and restart the workers."
            )
    checked.update(new)
