"""What a process keeps of a memory between queries, and how it catches up."""

from collections import deque
from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar

from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.history import Revision
from exemplar_store.core.patterns import Counts, Patterns
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Vocabulary
from exemplar_store.store.sql_evidence import SqlEvidence
from exemplar_store.store.tables import patterns
from exemplar_store.store.views import View

T = TypeVar("T")

_DERIVED_KEPT = 16
# Reading this many counts again is quicker than finding out which have changed.
_FEW_COUNTS = 2_000


class Cache:
    """Serves the views of one lineage of one memory, from any thread."""

    def __init__(self, lineage: Hashable) -> None:
        self.lineage = lineage
        self._lock = RLock()
        self._vocabulary = Vocabulary()
        self._counts: tuple[Revision, Counts] | None = None
        self._exemplars: tuple[Revision, Exemplars] | None = None
        self._derived: tuple[Revision | None, dict[Hashable, Any]] = (None, {})
        # A few, since another thread's transaction may have begun before the newest revision.
        self._snapshots: deque[tuple[Revision, Snapshot]] = deque(maxlen=3)

    @property
    def has_snapshot(self) -> bool:
        return bool(self._snapshots)

    def derived(self, view: View, key: Hashable, make: Callable[[], T]) -> T:
        """Keep a few things that were computed from the revision last asked about."""
        self._share_vocabulary(view)
        revision, kept = self._derived
        if revision != view.head.revision or (key not in kept and len(kept) >= _DERIVED_KEPT):
            revision, kept = self._derived = view.head.revision, {}
        if key not in kept:
            kept[key] = make()
        return kept[key]  # type: ignore[no-any-return]

    def sql(self, view: View) -> SqlEvidence:
        with self._lock:
            self._share_vocabulary(view)
            return SqlEvidence(view, self._counts_of(view), lambda: self.snapshot(view))

    def snapshot(self, view: View) -> Snapshot:
        with self._lock:
            self._share_vocabulary(view)
            if view.head.is_latest:
                return self._latest(view)
            return self.derived(
                view, "snapshot", lambda: Snapshot.of_exemplars(self.exemplars(view))
            )

    def exemplars(self, view: View) -> Exemplars:
        with self._lock:
            self._share_vocabulary(view)
            if self._exemplars is None or self._exemplars[0] != view.head.revision:
                held = self._latest(view).patterns if view.head.is_latest else None
                self._exemplars = view.head.revision, view.exemplars(held)
            return self._exemplars[1]

    def _latest(self, view: View) -> Snapshot:
        revision = view.head.revision
        for earlier, snapshot in reversed(self._snapshots):
            if earlier == revision:
                return snapshot
            if _leads_to(earlier, revision):
                changed = view.changed_since(earlier)
                counts = self._counts_of(view, {earlier.revision: changed})
                snapshot = snapshot.advanced(view.vocabulary, counts, changed)
                break
        else:
            held = view.all_patterns(patterns.c.frequency > 0)
            snapshot = Snapshot.of(view.head.layout, view.vocabulary, held, self._counts_of(view))
        if not self._snapshots or self._snapshots[-1][0].revision < revision.revision:
            self._snapshots.append((revision, snapshot))
        return snapshot

    def _counts_of(self, view: View, changes: dict[int, Patterns] | None = None) -> Counts:
        """`changes` has what is known to have changed since some revision."""
        revision = view.head.revision
        if self._counts:
            earlier, counts = self._counts
            if earlier == revision:
                return counts
            added = revision.last_position - earlier.last_position
            if _leads_to(earlier, revision) and len(counts.cue_outcome.left) > _FEW_COUNTS + added:
                changed = (changes or {}).get(earlier.revision) or view.changed_since(earlier)
                self._counts = revision, view.counts_after(counts, changed)
                return self._counts[1]
        self._counts = revision, view.counts()
        return self._counts[1]

    def _share_vocabulary(self, view: View) -> None:
        with self._lock:
            if len(self._vocabulary) <= view.head.next_value:
                view.vocabulary = self._vocabulary = view.extended(self._vocabulary)


def _leads_to(earlier: Revision, later: Revision) -> bool:
    return earlier.revision < later.revision and earlier.layout == later.layout
