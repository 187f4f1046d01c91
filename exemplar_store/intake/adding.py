"""Which way a source goes in: whole, as a stream, or as the new state of the memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from exemplar_store.access import Access
from exemplar_store.core.batch import Rejected
from exemplar_store.core.errors import ExemplarError, InputError
from exemplar_store.core.files import check_replaceable
from exemplar_store.core.limits import VALUE_CHARACTERS
from exemplar_store.core.progress import notices
from exemplar_store.formats import csv_cell
from exemplar_store.intake import arguments
from exemplar_store.intake.ingesting import ingest
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.intake.streaming import Stream
from exemplar_store.intake.syncing import sync

_REPORT_HEADER = "line,reason,text\n"


@dataclass(frozen=True)
class Manner:
    again: bool = False
    sync: bool = False
    key: str | None = None
    dry_run: bool = False
    batch_key: str | None = None
    stream: str | None = None
    skip_bad_rows: str | os.PathLike[str] | None = None
    on_commit: Callable[[Receipt], None] | None = None

    def __post_init__(self) -> None:
        for option in ("again", "sync", "dry_run"):
            object.__setattr__(self, option, arguments.flag(option, getattr(self, option)))
        for option in ("key", "batch_key", "stream"):
            if (value := getattr(self, option)) is not None:
                arguments.text(option, value)
        if self.skip_bad_rows is not None:
            arguments.path("skip_bad_rows", self.skip_bad_rows)
        if self.on_commit is not None and not callable(self.on_commit):
            raise arguments.wrong("on_commit", "a function", self.on_commit)
        if self.sync + (self.stream is not None) + (self.again or self.batch_key is not None) > 1:
            raise InputError(
                "--sync and --stream go with no other of --sync, --stream, --again and --batch-key."
            )
        if self.dry_run and not self.sync:
            raise InputError("--dry-run shows what --sync would change. Give both.")
        check_key(self.batch_key)
        check_key(self.stream)


def check_key(name: str | None) -> None:
    if name is not None and not (0 < len(name) <= VALUE_CHARACTERS and name.isprintable()):
        raise InputError(f"A key or stream name is 1 to {VALUE_CHARACTERS} printable characters.")


def add(access: Access, source: Source, manner: Manner) -> Receipt:
    receipt = _add(access, source, manner)
    if source.is_bytes or receipt.revision == 1:
        # The rows are committed, so nothing may now make it look otherwise.
        with suppress(ExemplarError), access.reading() as view:
            if view.head.latest == receipt.revision:
                return replace(receipt, outcomes=view.count_outcomes())
    return receipt


def _add(access: Access, source: Source, manner: Manner) -> Receipt:
    if manner.key and not manner.sync and access.layout():
        notices.warning("--key corrects rows only with --sync. Without it, they are added.")
    with diverting(replace(source, key=manner.key), manner.skip_bad_rows) as source:
        if manner.sync and (manner.dry_run or access.layout()):
            return sync(access, source, manner.dry_run)
        # A key stands for one batch, so its rows are one transaction wherever they come from.
        if manner.stream or (source.is_endless and manner.batch_key is None and not manner.sync):
            return Stream(access, manner.stream, manner.on_commit).run(source)
        return ingest(access, source, manner.again, manner.batch_key)


@contextmanager
def diverting(source: Source, target: str | os.PathLike[str] | None) -> Iterator[Source]:
    """Send bad rows to a CSV file as they are met, since a stream may never end."""
    if target is None:
        yield source
        return
    path = Path(target)
    if path.resolve() == source.path:
        raise InputError("--skip-bad-rows names the file being read. Give it another name.")
    try:
        check_replaceable(path)
        if path.is_file():
            with path.open("rb") as existing:
                if existing.read(len(_REPORT_HEADER)) not in (b"", _REPORT_HEADER.encode()):
                    raise InputError(
                        f"--skip-bad-rows would overwrite {target}, which is no list of bad rows. "
                        "Give it another name."
                    )
        file = path.open("w", buffering=1, encoding="utf-8", errors="backslashreplace", newline="")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error

    def divert(row: Rejected) -> None:
        file.write(f"{row.line},{csv_cell(row.reason)},{csv_cell(row.text)}\n")

    with file:
        file.write(_REPORT_HEADER)
        yield replace(source, divert=divert)
