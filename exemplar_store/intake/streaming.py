"""A source with no end in sight, committed piece by piece."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import Event, Lock, Thread
from typing import Any

from exemplar_store.access import Access
from exemplar_store.core import limits
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ConflictError, ExemplarError
from exemplar_store.core.history import Origin, Revision
from exemplar_store.core.layout import Layout
from exemplar_store.formats.records import as_mapping
from exemplar_store.intake.designing import confirm
from exemplar_store.intake.feeds import Feed, warn_of_roles
from exemplar_store.intake.fingerprints import Fingerprint, cut
from exemplar_store.intake.ingesting import first_layout, no_rows
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.store.views import View

_WAIT_SECONDS = 0.25
_TELLING_ROWS = 50
# Each cell of a dict is an object, so fewer of them wait for a commit.
_PENDING_CELLS = limits.BATCH_CELLS // 5


class Stream:
    """A named stream is replayed from its start, and the rows already committed are skipped."""

    def __init__(
        self, access: Access, name: str | None, on_commit: Callable[[Receipt], None] | None
    ) -> None:
        self._access, self._name, self._on_commit = access, name, on_commit
        self._layout = access.layout()
        self._added = self._bad_rows = self._seen = 0
        self._resumed: Revision | None = None
        if self._layout:
            with access.reading() as view:
                self._resumed, self._seen = self._latest(view), view.head.latest
        self._held = self._resumed.source_rows or 0 if self._resumed else 0
        self._fingerprint = Fingerprint([self._held])
        self._first_rows: list[Batch] | None = None if self._layout else []

    def run(self, source: Source) -> Receipt:
        try:
            if source.is_bytes or source.is_table or not isinstance(source.rows, Iterable):
                self._take(source)
            else:
                _in_pieces(
                    source.rows, lambda rows, read: self._take(replace(source, rows=rows), read)
                )
            self._check_replay(finished=True)
            if self._first_rows and self._layout:
                warn_of_roles(Batch.stack(self._first_rows), self._layout)
            if not self._layout and not self._access.layout():
                raise no_rows(source, self._bad_rows)
        except BaseException as error:
            committed = f"{self._held + self._added:,} rows of the stream are committed."
            if isinstance(error, ExemplarError):
                error.args = (f"{error} {committed}",)
            else:
                error.add_note(committed)
            raise
        with self._access.reading() as view:
            return self._receipt(Receipt.unchanged(view.head))

    def _take(self, source: Source, rows_before: int = 0) -> None:
        with source.open(self._layout) as feed:
            for batch in feed.batches:
                self._commit(feed, _shifted(batch, rows_before))

    def _commit(self, feed: Feed, batch: Batch) -> None:
        if self._layout and self._fingerprint.rows < self._held:
            known, batch = self._fingerprint.split(batch, self._held)
            self._check_replay(finished=False)
            feed.review(known, confirm(self._layout, feed.source.roles))
        if not len(batch):
            feed.accepted(batch)
        else:
            self._write(feed, batch)
        self._bad_rows, feed.skipped = self._bad_rows + feed.skipped, 0

    def _write(self, feed: Feed, batch: Batch) -> None:
        with self._access.writing(first_layout(feed, self._layout)) as writer:
            if self._latest(writer.before):
                raise ConflictError(f"Another process is writing the stream {self._name!r}.")
            layout = confirm(writer.head.layout, feed.source.roles)
            rows = feed.exemplars(batch, layout)
            refused = None
            if rows.rejected and not feed.source.divert:
                # All that came before the bad row is kept, however the stream was cut.
                line = min(rows.rejected).line
                (batch, _), (rows, refused) = cut(batch, line), cut(rows, line)
            feed.accepted(rows)
            self._watch_for_labels(rows, layout)
            self._fingerprint.update(batch)
            if len(rows):
                writer.add(rows)
                digest = self._name and self._fingerprint.digest
                writer.finish(Origin("stream", self._name, self._fingerprint.rows, digest))
        if len(rows):
            self._layout, self._seen = writer.head.layout, writer.head.latest
            self._added += len(rows)
            if self._on_commit:
                self._on_commit(self._receipt(Receipt.unchanged(writer.head)))
        if refused is not None:
            feed.accepted(refused)

    def _watch_for_labels(self, rows: Batch, layout: Layout) -> None:
        """Judge a new memory's columns once enough rows have come, however slowly."""
        if self._first_rows is not None:
            self._first_rows.append(rows)
            if sum(map(len, self._first_rows)) >= _TELLING_ROWS:
                warn_of_roles(Batch.stack(self._first_rows), layout)
                self._first_rows = None

    def _latest(self, view: View) -> Revision | None:
        """This stream's last revision, among those that this run has not seen."""
        return view.last_of_stream(self._name, self._seen) if self._name else None

    def _check_replay(self, finished: bool) -> None:
        fingerprint, resumed = self._fingerprint, self._resumed
        replayed = finished or fingerprint.rows >= self._held
        if resumed and replayed and fingerprint.marked.get(self._held) != resumed.digest:
            raise ConflictError(
                f"The stream {self._name!r} does not begin with the {self._held:,} rows that it "
                "had before. Replay it from its start, or give these rows another --stream."
            )

    def _receipt(self, state: Receipt) -> Receipt:
        return replace(state, added=self._added, already_held=self._held, bad_rows=self._bad_rows)


def _shifted(batch: Batch, lines: int) -> Batch:
    rejected = (row._replace(line=row.line + lines) for row in batch.rejected)
    return Batch(batch.columns, batch.lines + lines, tuple(rejected))


def _in_pieces(rows: Iterable[Any], commit: Callable[[list[Any], int], None]) -> None:
    """Hand rows over when enough have come or they have waited long enough.

    The iterable may block for ever and may be tied to this thread, so another keeps the time.
    """
    pending: list[Any] = []
    failures: list[BaseException] = []
    lock, ended, done = Lock(), Event(), 0

    def flush() -> None:
        nonlocal done
        with lock:
            piece = pending.copy()
            del pending[: len(piece)]
            try:
                if piece and not failures:
                    commit(piece, done)
                    done += len(piece)
            except BaseException as error:
                failures.append(error)

    def keep_time() -> None:
        while not ended.wait(_WAIT_SECONDS):
            flush()

    timer = Thread(target=keep_time, daemon=True)
    timer.start()
    try:
        for number, row in enumerate(rows, 1):
            # A generator may reuse its dict.
            pending.append(dict(as_mapping(number, row)))
            if len(pending) * len(row) >= _PENDING_CELLS:
                flush()
            if failures:
                break
    finally:
        ended.set()
        flush()
        timer.join()
        if failures:
            raise failures[0]
