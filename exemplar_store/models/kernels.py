"""Plain loops, interpreted for small jobs and compiled by numba for large ones.

Loading numba takes longer than a small job does. A kernel allocates nothing: its caller passes
every array, which spares compiled threads from sharing reference counts. Nor does it call NumPy,
since numba would then import its whole version of that in order to load the kernel.
"""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Lock, local
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

from exemplar_store.core.progress import notices, task

P = ParamSpec("P")
T = TypeVar("T")
Helpers = Sequence[Callable[..., Any]]

# The interpreter takes about as long over this many steps as numba takes to load.
_INTERPRETED_STEPS = 750_000
# Fewer are not worth handing to another thread.
_STEPS_TO_SHARE = 1_500_000
# Short enough that a progress bar moves and Ctrl-C is prompt.
_STEPS_PER_CHUNK = 50_000_000

_worker = local()
_registered: set[Callable[..., Any]] = set()


class Kernel(Generic[P, T]):
    _lock: ClassVar[Lock] = Lock()
    _steps: ClassVar[float] = 0

    def __init__(self, function: Callable[P, T], helpers: Helpers, apart: Helpers) -> None:
        self.plain = function
        self._helpers = helpers, apart
        self._compiled: Callable[P, T] | None = None

    def for_job(self, steps: float) -> Callable[P, T]:
        """The function to run: compiled once this process has had enough work to repay it."""
        with Kernel._lock:
            Kernel._steps += steps
            if self._compiled is None and Kernel._steps > _INTERPRETED_STEPS:
                self._compiled = _compile(self.plain, *self._helpers)
        return self._compiled or self.plain

    def bound(self, *arguments: P.args, **none: P.kwargs) -> Callable[[], T] | None:
        """The call on these arrays, if it is compiled, without numba's look at their types."""
        if (compiled := self._compiled) is None:
            return None
        from numba import typeof

        return partial(compiled.compile(tuple(map(typeof, arguments))), *arguments)  # type: ignore[attr-defined]


def kernel(
    *helpers: Callable[..., Any], apart: Helpers = ()
) -> Callable[[Callable[P, T]], Kernel[P, T]]:
    """Mark a function as a kernel, naming the functions that it calls.

    They are inlined, except those named `apart`: copies of a long one make compiling slow.
    """
    return lambda function: Kernel(function, helpers, apart)


def _compile(function: Callable[P, T], helpers: Helpers, apart: Helpers) -> Callable[P, T]:
    import numba
    from numba.extending import register_jitable

    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    for helper in {*helpers, *apart} - _registered:
        register_jitable(forceinline=helper in helpers, **options)(helper)
        _registered.add(helper)
    compiled = numba.njit(nogil=True, **options)(function)
    # With no writable cache folder, every process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    with suppress(AttributeError):
        _adjust(compiled._cache, (function, *helpers, *apart))
    # The private kernels are small, and compile too quickly to be worth a word.
    if not function.__name__.startswith("_"):
        _announce(compiled, function.__name__.replace("_", " "))
    return compiled  # type: ignore[no-any-return]


def _adjust(cache: Any, functions: Helpers) -> None:
    """Two things for which numba has no public way. Where its names change, both are left out."""
    # It watches only the kernel's own file, and would miss an edit to a helper's.
    files = sorted({function.__code__.co_filename for function in functions})
    cache._cache_file._source_stamp = [Path(file).stat().st_mtime for file in files]
    # Before it loads a kernel it imports all that compiling needs, for a third of a second.
    cache.load_overload = cache._guard_against_spurious_io_errors()(cache._load_overload)


def _announce(compiled: Any, name: str) -> None:
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is compiled:
                notices.info("Compiling the kernel '%s'. This happens once.", name)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Listener())


def while_loading(work: Callable[[], T], worthwhile: bool) -> T:
    """Do work that mostly waits on the database, while this thread gets numba ready."""
    if not worthwhile or "numba" in sys.modules:
        return work()
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        _start.for_job(_INTERPRETED_STEPS + 1)()
        return result.result()


@kernel()
def _start() -> None:
    """numba loads most of itself on the first call of any kernel."""


def enlist(share: int, *over: Event) -> None:
    """Give this thread a share of the cores, or with 0 all, and the events that end its job."""
    _worker.cores, _worker.over = share, over


def cores() -> int:
    """Those that this thread may use."""
    if share := getattr(_worker, "cores", 0):
        return share
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_chunks(work: Callable[[slice], T], size: int, steps_each: float) -> list[T]:
    """Share `size` items out over the cores, and give the results in order."""
    if size * steps_each < _STEPS_TO_SHARE:
        return [work(slice(0, size))]
    # Several chunks for each core even out the load, unless handing them over costs more.
    steps = min(_STEPS_PER_CHUNK, max(_STEPS_TO_SHARE, size * steps_each / (8 * cores())))
    length = max(1, int(steps / steps_each))
    chunks = [slice(start, min(start + length, size)) for start in range(0, size, length)]
    over, outer = Event(), getattr(_worker, "over", ())
    pool = ThreadPoolExecutor(cores(), initializer=partial(enlist, 1, over, *outer))
    results: list[T] = []
    try:
        with task("Classifying") as advance:
            for result in pool.map(work, chunks):
                results.append(result)
                advance(len(results) / len(chunks))
    finally:
        over.set()
        pool.shutdown(cancel_futures=True)
    return results


def checkpoint() -> None:
    """Give up a long chunk whose job has been interrupted, or has failed in another chunk."""
    if any(over.is_set() for over in getattr(_worker, "over", ())):
        raise CancelledError
