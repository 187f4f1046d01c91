"""Which memories a worker keeps warm: the most recently used, as far as its budget goes."""

import gc
import sys
import time
from threading import Lock
from types import FrameType, FunctionType, GeneratorType, ModuleType

import numpy as np

from exemplar_store.memory import Memory
from exemplar_store.stores import Store

# Names not yet seen in the database. Anyone can make these up, so they crowd out only each other.
_MOST_UNCONFIRMED = 64
_REVIEW_SECONDS = 1
_SAMPLE = 200
# Everything in the process can be reached through these.
_SHARED_KINDS = (type, ModuleType, FrameType, GeneratorType)
_SHARED_PACKAGES = ("sqlalchemy", "numba", "logging", "exemplar_store.store.database")


class Warmth:
    def __init__(self, store: Store, budget: int) -> None:
        self.bytes = 0
        self.evictions = 0
        self._store, self._budget = store, budget
        self._held = store.held
        self._used: dict[str, float] = {}
        self._unconfirmed: dict[str, None] = {}
        self._lock = Lock()
        self._reviews_owed = 0
        self._next_review = 0.0

    def memory(self, name: str) -> Memory:
        self.expect_growth()
        with self._lock:
            memory = self._store.memory(name) if (held := self._held.get(name)) is None else held
            if (name := memory.name) not in self._used:
                self._unconfirmed[name] = None
                if len(self._unconfirmed) > _MOST_UNCONFIRMED:
                    self._drop(next(iter(self._unconfirmed)))
            self._used[name] = time.monotonic()
        return memory

    def expect_growth(self) -> None:
        # The next review may come before the work is over.
        self._reviews_owed = 2

    @property
    def is_due(self) -> bool:
        return self._reviews_owed > 0 and time.monotonic() > self._next_review

    def review(self) -> None:
        """Drop the memories that are gone or past the budget. The last one used always stays."""
        self._reviews_owed -= 1
        began = time.thread_time()
        try:
            self._keep_within_budget(self._existing())
        finally:
            # An idle server spends no time on this, and a busy one at most a fiftieth.
            pause = max(_REVIEW_SECONDS, 50 * (time.thread_time() - began))
            self._next_review = time.monotonic() + pause

    def _existing(self) -> list[str]:
        """The names held that the database has too, the most recently used first."""
        asked = [*self._held, *self._used]
        existing = set(self._store)
        with self._lock:
            for name in asked:
                self._unconfirmed.pop(name, None)
                if name not in existing:
                    self._drop(name)
            return sorted(existing & set(self._held), key=lambda name: -self._used.get(name, 0))

    def _keep_within_budget(self, names: list[str]) -> None:
        total = 0
        for place, name in enumerate(names):
            size = bytes_of(self._held.get(name))
            if place and total + size > self._budget:
                self._evict(names[place:])
                break
            total += size
        self.bytes = total

    def _evict(self, names: list[str]) -> None:
        with self._lock:
            for name in names:
                self._drop(name)
        self.evictions += len(names)
        # A cache and its evidence refer to each other.
        gc.collect()

    def _drop(self, name: str) -> None:
        for table in (self._held, self._used, self._unconfirmed):
            table.pop(name, None)


def bytes_of(root: object) -> int:
    """About how much an object keeps alive. Of a long list or dict, a sample is measured.

    The process's own size would not do: it seldom shrinks when something is dropped.
    """
    total, seen, pending = 0.0, dict[int, object](), [(root, 1.0)]
    while pending:
        thing, weight = pending.pop()
        package = str(type(thing).__module__)
        if id(thing) in seen or isinstance(thing, _SHARED_KINDS):
            continue
        if package.startswith(_SHARED_PACKAGES):
            continue
        seen[id(thing)] = thing
        # An array counts its data only if it owns them.
        total += weight * sys.getsizeof(thing)
        if isinstance(thing, np.ndarray):
            parts = [thing.base, *(thing.flat if thing.dtype == object else ())]
        elif isinstance(thing, FunctionType):
            parts = [thing.__closure__]
        elif isinstance(thing, dict):
            parts = [[*thing], [*thing.values()]]
        else:
            parts = gc.get_referents(thing)
        step = len(parts) // _SAMPLE + 1
        pending += [(part, weight * step) for part in parts[::step]]
    return int(total)
