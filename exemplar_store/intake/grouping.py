"""Several callers' rows in one commit, each with the result that it would have had alone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ExemplarError, LimitError, StorageError
from exemplar_store.core.history import Origin
from exemplar_store.intake.adding import Manner, add, check_key
from exemplar_store.intake.fingerprints import Fingerprint
from exemplar_store.intake.ingesting import repeated
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.store.views import View

Result = Receipt | ExemplarError


@dataclass(frozen=True, eq=False)
class Addition:
    rows: Sequence[Mapping[str, Any]]
    key: str | None = None
    context: Context = field(default_factory=copy_context)
    """The caller's, so that notices about these rows go to it though they share a commit."""


def add_together(access: Access, additions: Sequence[Addition]) -> dict[Addition, Result]:
    """Settle the first addition, and as many others as can share its commit.

    The caller brings the rest again. Each that adds rows gets a revision of its own.
    """
    try:
        if len(additions) > 1 and access.layout():
            # The frequencies of all together may pass a limit that those of some do not.
            with suppress(LimitError):
                return _shared(access, additions)
    except StorageError as error:
        # The commit may have gone through, so only a client with a key can safely try again.
        return dict.fromkeys(additions, error)
    return {additions[0]: _alone(access, additions[0])}


def _alone(access: Access, addition: Addition) -> Result:
    try:
        return add(access, Source(addition.rows), Manner(batch_key=addition.key))
    except ExemplarError as error:
        return error


def _shared(access: Access, additions: Sequence[Addition]) -> dict[Addition, Result]:
    results: dict[Addition, Result] = {}
    writes: dict[Addition, tuple[Batch, Origin]] = {}
    keys = set()
    with access.writing() as writer:
        for addition in additions:
            # What a repeated key means depends on how its first use ends.
            if addition.key is not None and addition.key in keys:
                continue
            keys.add(addition.key)
            try:
                prepared = addition.context.run(_prepared, writer.before, addition)
            except ExemplarError as error:
                results[addition] = error
                continue
            if isinstance(prepared, Receipt):
                results[addition] = prepared
            else:
                writes[addition] = prepared
        if writes:
            heads = writer.add_each(list(writes.values()))
            results.update(zip(writes, map(Receipt.of, heads), strict=True))
    return results


def _prepared(view: View, addition: Addition) -> tuple[Batch, Origin] | Receipt:
    """The rows to write, or the receipt if there are none."""
    layout, key, fingerprint = view.head.layout, addition.key, Fingerprint()
    check_key(key)
    with Source(addition.rows).open(layout) as feed:
        if key is not None and (earlier := view.keyed(key)):
            return repeated(view, feed, earlier)
        batches = map(fingerprint.update, feed.batches)
        rows = Batch.stack([feed.accepted(feed.exemplars(batch, layout)) for batch in batches])
    if not len(rows):
        return Receipt.unchanged(view.head)
    return rows, Origin("add", None, fingerprint.rows, key and fingerprint.digest, key)
