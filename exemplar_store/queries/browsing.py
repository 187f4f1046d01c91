"""Some of a memory's exemplars, a page at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.layout import Column
from exemplar_store.intake.editing import Choice
from exemplar_store.store.searching import search
from exemplar_store.store.views import View

# A value that fills no page within this many rows is rare, so its index is the shorter way.
_SCANNED = 5_000


@dataclass(frozen=True)
class Exemplar:
    position: int
    values: dict[str, str]


@dataclass(frozen=True)
class Page:
    revision: int
    exemplars: int
    """Rows that the whole memory holds."""
    columns: list[str]
    rows: list[Exemplar]
    next: int | None
    """The `after` of the following page, if there is one."""


def browse(
    access: Access, choice: Choice, after: int | None, size: int, newest: bool, as_of: int | None
) -> Page:
    """The chosen exemplars that follow a position, in order of arrival or the `newest` first."""
    with access.reading(as_of) as view:
        revision, layout = view.head.revision, view.head.layout
        positions = range(1, revision.last_position + 1)
        if after is not None:
            positions = positions[: max(after - 1, 0)] if newest else positions[after:]
        found: list[Exemplar] = []
        wanted = choice.wanted(view)
        for batch in _batches(view, wanted, positions[:: -1 if newest else 1], size + 1):
            found += map(Exemplar, batch.lines.tolist(), batch.rows())
            if len(found) > size:
                break
    following = found[size - 1].position if 0 < size < len(found) else None
    names = [column.name for column in layout.columns]
    return Page(revision.revision, revision.exemplars, names, found[:size], following)


def _batches(view: View, wanted: Mapping[Column, str], left: range, size: int) -> Iterator[Batch]:
    """Look through ever wider ranges of positions, and give the first matches of each."""
    width = size
    while left:
        # The index describes the latest revision.
        indexed = wanted and width > _SCANNED and view.head.is_latest
        part = left if indexed else left[:width]
        low, high = sorted((part[0], part[-1]))
        best = None
        for _, batch in search(view, wanted, None if indexed else range(low, high + 1)):
            batch = batch.take((low <= batch.lines) & (batch.lines <= high))
            batch = batch if best is None else Batch.stack([best, batch])
            best = batch.take(np.argsort(batch.lines * part.step)[:size])
        if best:
            yield best
        left, width = left[len(part) :], 4 * width
