"""Whether a memory holds a file already: all of it, its beginning, or an earlier version."""

from collections import Counter

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ConflictError
from exemplar_store.core.history import Revision
from exemplar_store.core.progress import notices
from exemplar_store.intake.designing import confirm
from exemplar_store.intake.feeds import Feed
from exemplar_store.intake.fingerprints import Fingerprint
from exemplar_store.intake.sources import Source
from exemplar_store.store.searching import count_held, labelled
from exemplar_store.store.views import View

# Fewer rows than this may be those of an unrelated file by chance.
_TELLING_ROWS = 50
_SAMPLE_ROWS = 200
_REMEDY = (
    "Use --sync to make the memory match the file, or --again to add all its rows beside those "
    "that the memory holds."
)


def recognise(view: View, source: Source) -> Revision | None:
    """The revision that brought the longest beginning of this file, if the memory still has it."""
    earlier = view.files()
    if not earlier:
        return None
    fingerprint = Fingerprint(revision.source_rows or 0 for revision in earlier)
    with source.open(view.head.layout) as feed:
        first = fingerprint.update(next(feed.batches))
        sample = first.take(slice(None, None, 1 + len(first) // _SAMPLE_ROWS))
        for batch in feed.batches:
            fingerprint.update(batch)
    path = source.origin

    def begins_it(revision: Revision) -> bool:
        rows = revision.source_rows or 0
        telling = revision.source == path or rows >= min(_TELLING_ROWS, fingerprint.rows)
        return telling and fingerprint.marked.get(rows) == revision.digest

    paths = {path} | {revision.source for revision in earlier if begins_it(revision)}
    held = {r: count_held(view, _positions(r)) for r in earlier if r.source in paths}
    synced = max(
        (revision.revision for revision in earlier if revision.action == "sync"), default=0
    )
    matching = [r for r in held if held[r] and r.revision >= synced and begins_it(r)]
    best = max(matching, key=lambda r: (r.source_rows, r.revision), default=None)
    whole = best is not None and best.source_rows == fingerprint.rows
    for revision in held:
        later = held[revision] and revision.revision > (best.revision if best else 0)
        # An old copy of a file that has grown is held already. The file itself has been cut.
        if later and (not whole or revision.source == path):
            raise ConflictError(
                f"{source.name} has been edited since revision {revision.revision} took it in. "
                + _REMEDY
            )
    if not best and _is_held_as_a_list(view, feed, sample):
        raise ConflictError(
            f"{source.name} seems to be a version of a list that the memory holds: of a sample "
            f"of its rows, most are there already. {_REMEDY}"
        )
    if best and not synced:
        taken = [revision for revision in held if begins_it(revision)]
        # Under a window, a row of the file is several exemplars.
        brought = sum(r.added for r in taken) if view.head.layout.window else best.source_rows or 0
        if (lacking := brought - sum(held[revision] for revision in taken)) > 0:
            notices.warning(
                "The memory lacks %s of the rows of %s, which were forgotten or skipped as bad. "
                "--sync brings them in.",
                f"{lacking:,}",
                source.name,
            )
    return best


def _is_held_as_a_list(view: View, feed: Feed, sample: Batch) -> bool:
    """Whether most of these rows are each held exactly once, label and all.

    More of a corpus is held for the most part too, but its rows are held many times over.
    """
    layout = view.head.layout
    if not layout.label or len(sample) < _TELLING_ROWS:
        return False
    rows = feed.exemplars(sample, confirm(layout, feed.source.roles))
    held = labelled(view, rows.columns[layout.label.name].texts, most=20 * len(rows))
    if held is None:
        return False
    old, new = (Counter(tuple(row.values()) for row in each.rows()) for each in (held, rows))
    return 2 * sum(old[row] == count == 1 for row, count in new.items()) > len(rows)


def _positions(revision: Revision) -> range:
    """Where the rows of a source stand. After a sync, the memory holds nothing else."""
    return range(revision.last_position + 1) if revision.action == "sync" else revision.positions
