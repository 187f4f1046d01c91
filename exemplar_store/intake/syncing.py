"""Making a memory match a file, in one revision."""

from dataclasses import dataclass

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Ints, group_rows, offsets_of
from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.history import Origin
from exemplar_store.core.layout import Role
from exemplar_store.core.progress import notices
from exemplar_store.intake.designing import confirm
from exemplar_store.intake.feeds import Feed
from exemplar_store.intake.fingerprints import Fingerprint
from exemplar_store.intake.ingesting import no_rows
from exemplar_store.intake.receipts import ROWS_SHOWN, Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.store.views import Held, View


@dataclass(frozen=True)
class _Plan:
    held: Held
    old: Batch
    new: Batch
    fingerprint: Fingerprint
    forgotten: Ints
    corrected: Ints
    corrections: Ints
    added: Ints

    @classmethod
    def of(cls, view: View, feed: Feed) -> "_Plan":
        layout = confirm(view.head.layout, feed.source.roles)
        kept = next((column for column in layout.columns if column.key), layout.label)
        keyed = layout[feed.source.key] if feed.source.key else kept
        fingerprint, parts = Fingerprint(), []
        present: set[str] = set()
        for batch in feed.batches:
            fingerprint.update(batch)
            present.update(map(folded, batch.columns))
            parts.append(feed.accepted(feed.exemplars(batch, layout)))
        new = Batch.stack(parts)
        if not len(new):
            raise no_rows(feed.source, feed.skipped)
        pages = [view.rows(page) for page in view.pages()]
        held, old = (
            Held.stack([page[0] for page in pages]),
            Batch.stack([page[1] for page in pages]),
        )
        for column in layout.given:
            # A file with no names fills the features by position, and a window makes its own.
            spare = column.optional or column.role not in (Role.FEATURE, Role.OUTCOME)
            if spare and folded(column.name) not in present:
                blank = "1" if column.role == Role.FREQUENCY else ""
                before, after = (
                    rows.columns[column.name].where(blank.__ne__).any() for rows in (old, new)
                )
                if before and not after:
                    notices.warning(
                        "The source has no column %r, so --sync %s. Revision %d keeps them.",
                        column.name,
                        "sets all frequencies to 1" if blank else "erases the values held there",
                        view.head.latest,
                    )

        codes = {n: Cells.stack([old.columns[n], new.columns[n]]).codes for n in new.columns}
        _, kinds = group_rows(codes.values(), len(old) + len(new))
        same_old, same_new = _pairs(kinds[: len(old)], kinds[len(old) :])
        gone = np.delete(np.arange(len(old)), same_old)
        come = np.delete(np.arange(len(new)), same_new)
        was, now = _pairs(gone[:0], come[:0])
        if keyed:
            was, now = _pairs(codes[keyed.name][gone], codes[keyed.name][len(old) + come])
            # Two rows without a key are not the same entry.
            named = old.columns[keyed.name].where(bool)[gone[was]]
            was, now = was[named], now[named]
        if feed.skipped and len(was) < len(gone):
            notices.warning("A bad row counts as absent, so --sync forgets what it stood for.")
        changes = (np.delete(gone, was), gone[was], come[now], np.delete(come, now))
        return cls(held, old, new, fingerprint, *changes)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in ("added", "corrected", "forgotten")}


def sync(access: Access, source: Source, dry_run: bool) -> Receipt:
    """Rows that are in both stay. Of the others, those with the same key are corrected."""
    with source.open(access.layout()) as feed:
        if dry_run:
            with access.reading() as view:
                plan = _Plan.of(view, feed)
                shown = plan.old.take(
                    np.sort([*plan.forgotten, *plan.corrected])[:ROWS_SHOWN].astype(int)
                )
                details = {"dry_run": True, "rows": list(shown.rows()), "bad_rows": feed.skipped}
                return Receipt.unchanged(view.head, **plan.sizes, **details)
        with access.writing() as writer:
            plan = _Plan.of(writer.before, feed)
            digest = plan.fingerprint.digest
            latest = [r.digest for r in writer.before.files()][-1:]
            if not any(plan.sizes.values()) and latest == [digest]:
                details = {"already_held": len(plan.new), "bad_rows": feed.skipped}
                return Receipt.unchanged(writer.before.head, **details)
            writer.forget(plan.held.take(plan.forgotten))
            writer.correct(plan.held.take(plan.corrected), plan.new.take(plan.corrections))
            writer.add(plan.new.take(plan.added))
            writer.finish(Origin("sync", source.origin or "-", plan.fingerprint.rows, digest))
            return Receipt.of(writer.head, bad_rows=feed.skipped)


def _pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Pair the first of each kind on the left with the first on the right, and so on."""
    keys = [kinds.astype(np.int64) << 32 | _occurrence(kinds) for kinds in (left, right)]
    _, lefts, rights = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return lefts, rights


def _occurrence(kinds: Ints) -> Ints:
    """How many of the same kind came before each."""
    order = np.argsort(kinds, kind="stable")
    occurrence = np.empty(len(kinds), np.int64)
    occurrence[order] = np.arange(len(kinds)) - offsets_of(np.bincount(kinds))[kinds[order]]
    return occurrence
