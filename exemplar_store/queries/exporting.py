"""A memory's exemplars or counts, written out for other programs."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any, BinaryIO

import numpy as np

from exemplar_store import formats
from exemplar_store.access import Access
from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.errors import ConflictError, InputError, unknown
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.patterns import Pairs
from exemplar_store.core.roles import Roles
from exemplar_store.intake.designing import roles_of
from exemplar_store.queries.describing import counted
from exemplar_store.store.views import Condition, View

COUNTS = ("cue-outcome", "cue-cue")
# These keep a word list as it came. The others are for learners, which need its features.
_TABLES = ("csv", "tsv", "jsonl", "parquet", "xlsx")


def rows(access: Access, derived: bool, as_of: int | None) -> Iterator[dict[str, str]]:
    """Each page has a transaction of its own, so that a slow consumer holds up no purge."""
    with access.reading(as_of) as view:
        revision, pages = view.head.revision, list(view.pages())
    for page in pages:
        with access.reading(revision.revision) as view:
            if view.head.revision != revision:
                raise ConflictError(f"The memory {access.name!r} was replaced while being read.")
            batch = _page(view, page, derived)
        yield from batch.rows()


def _page(view: View, page: Condition, derived: bool) -> Batch:
    layout, (_, batch) = view.head.layout, view.rows(page)
    columns = layout.columns if derived else layout.given
    return Batch({column.name: batch.columns[column.name] for column in columns}, batch.lines)


@singledispatch
def export(
    access: Any,
    target: BinaryIO,
    format: str,
    counts: str | None,
    derived: bool,
    as_of: int | None,
) -> None:
    """Write to an open file. A remote memory, whose `access` is a server, registers its own way."""
    with access.reading(as_of) as view:
        if counts is None:
            derived = derived or format.lower() not in (*_TABLES, "unimorph")
            batches = (_page(view, page, derived) for page in view.pages())
            formats.write(batches, target, format, roles_of(view.head.layout))
        elif counts not in COUNTS:
            raise InputError(unknown("count table", counts, COUNTS))
        elif format.lower() not in _TABLES:
            raise InputError(f"Counts are exported as one of {', '.join(_TABLES)}, not {format}.")
        else:
            table = _counts(counted(access, view), counts)
            formats.write([table], target, format, Roles(frequency="frequency"))


def _counts(evidence: Evidence, kind: str) -> Batch:
    """The non-zero cells of N, or of the whole symmetric M, with the cues as NDL orders them."""
    layout, vocabulary = evidence.layout, evidence.vocabulary
    cues = evidence.cues(layout.features)
    cue_names = vocabulary.cue_names(cues, layout)
    if kind == "cue-outcome":
        left, right, counts = evidence.counts.cue_outcome
        other, others, other_names = (
            "outcome",
            evidence.outcomes,
            vocabulary.names(evidence.outcomes),
        )
    else:
        blocks = [pairs for pairs, _ in evidence.cue_pairs(cues)]
        blocks += [Pairs(b[a != b], a[a != b], n[a != b]) for a, b, n in blocks]
        left, right, counts = map(np.concatenate, zip(*blocks, strict=True))
        other, others, other_names = "other", cues, cue_names

    def places(ids: Ints, among: Ints) -> Ints:
        table = np.full(len(vocabulary), -1)
        table[among] = np.arange(len(among))
        return table[ids]

    left, right = places(left, cues), places(right, others)
    order = np.lexsort((right, left))
    order = order[(left[order] >= 0) & (right[order] >= 0)]
    columns = {
        "cue": Cells(cue_names, left).take(order),
        other: Cells(other_names, right).take(order),
        "frequency": Cells.of(list(map(str, counts[order].tolist()))),
    }
    return Batch(columns, np.arange(len(order)))
