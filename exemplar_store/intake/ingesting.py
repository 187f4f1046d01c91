"""A source that goes in whole or not at all, and never twice by accident."""

from collections.abc import Iterator

from exemplar_store.access import Access
from exemplar_store.core import limits
from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.errors import ConflictError, InputError
from exemplar_store.core.history import Origin, Revision
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import task
from exemplar_store.core.threads import ahead
from exemplar_store.formats.header import TITLE
from exemplar_store.intake.designing import confirm, design
from exemplar_store.intake.feeds import Feed, warn_of_roles
from exemplar_store.intake.fingerprints import Fingerprint
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.recognising import recognise
from exemplar_store.intake.sources import Source
from exemplar_store.store.views import View
from exemplar_store.store.writing import Writer

_GATHERED_BYTES = 16 * limits.BATCH_CELLS


def ingest(access: Access, source: Source, again: bool, batch_key: str | None) -> Receipt:
    existing = access.layout()
    with source.open(existing) as feed, access.writing(first_layout(feed, existing)) as writer:
        before = writer.before
        if batch_key is not None and (earlier := before.keyed(batch_key)):
            return repeated(before, feed, earlier)
        known = None if again or not source.path else recognise(before, source)
        held = known.source_rows or 0 if known else 0
        fingerprint = Fingerprint([held])
        _add(writer, feed, fingerprint, held)
        if known and fingerprint.marked.get(held) != known.digest:
            raise ConflictError(f"{source.name} changed while it was being read. Try again.")
        details = {"already_held": held, "bad_rows": feed.skipped}
        if not writer.head.revision.added:
            if not known and (source.is_bytes or not before.head.latest):
                raise no_rows(feed.source, feed.skipped)
            return Receipt.unchanged(before.head, **details)
        path = source.origin
        action = "ingest" if path else "add"
        digest = fingerprint.digest if path or batch_key is not None else None
        writer.finish(Origin(action, path, fingerprint.rows, digest, batch_key))
        return Receipt.of(writer.head, **details)


def first_layout(feed: Feed, existing: Layout | None) -> Layout | None:
    """The layout to create the memory with, where there is none."""
    if existing:
        return None
    if not feed.names:
        raise no_rows(feed.source, feed.skipped)
    with feed.source.blamed():
        try:
            return design(feed.names, feed.roles, feed.source.key)
        except InputError as error:
            said, present = feed.source.roles, set(map(folded, feed.names))
            named = [name for name in (said.outcome, said.label, said.frequency) if name]
            if feed.source.is_bytes and named and present.isdisjoint(map(folded, named)):
                error.args = (f"{error} {TITLE}",)
            raise


def no_rows(source: Source, bad_rows: int) -> InputError:
    rows = "only bad rows" if bad_rows else "no rows"
    return InputError(f"{source.name or 'The input'} has {rows}, so there is nothing to store.")


def _add(writer: Writer, feed: Feed, fingerprint: Fingerprint, held: int) -> None:
    """Add all but the first `held` rows."""
    layout = confirm(writer.head.layout, feed.source.roles)

    def conformed() -> Iterator[Batch]:
        for number, batch in enumerate(feed.batches):
            if fingerprint.rows < held:
                known, batch = fingerprint.split(batch, held)
                feed.review(known, layout)
                if not len(batch) and not batch.rejected:
                    continue
            rows = feed.accepted(feed.exemplars(fingerprint.update(batch), layout))
            if writer.head.latest == 1 and not number:
                warn_of_roles(rows, layout)
            yield rows

    with (
        task("Ingesting") as advance,
        ahead(conformed(), bool(feed.source.path)) as ready,
    ):
        for batch in _gathered(ready):
            share = feed.reading.fraction()
            writer.add(batch)
            del batch
            advance(share)


def _gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Join batches as far as memory allows, since a pattern is written once for each batch."""
    parts, size, room = [], 0, _GATHERED_BYTES
    for batch in batches:
        parts.append(batch)
        size += sum(map(Cells.estimated_bytes, batch.columns.values()))
        if size > room:
            yield _drained(parts)
            # The allocator holds on to much of what a write used, leaving less for the next.
            size, room = 0, _GATHERED_BYTES // 2
    if parts:
        yield _drained(parts)


def _drained(parts: list[Batch]) -> Batch:
    joined = Batch.stack(parts)
    parts.clear()
    return joined


def repeated(view: View, feed: Feed, earlier: Revision) -> Receipt:
    """For rows that come with a key which the memory has seen."""
    fingerprint = Fingerprint()
    for batch in feed.batches:
        fingerprint.update(batch)
    if fingerprint.digest != earlier.digest:
        raise ConflictError(
            f"The key {earlier.batch_key!r} came with other rows in revision {earlier.revision}. "
            "Give each batch a key of its own."
        )
    return Receipt.unchanged(view.head, already_held=fingerprint.rows)
