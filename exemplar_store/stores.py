"""A store: the named memories of one database."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from exemplar_store.access import Access
from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError, NoMemoryError
from exemplar_store.core.limits import VALUE_CHARACTERS
from exemplar_store.intake import arguments
from exemplar_store.intake.sources import Source
from exemplar_store.memory import Memory
from exemplar_store.store import engines, heads
from exemplar_store.store.database import Database

if TYPE_CHECKING:
    from exemplar_store.intake.receipts import Receipt

Location = str | os.PathLike[str]


class Store:
    def __init__(self, location: Location) -> None:
        self._database = Database(arguments.path("location", location))
        self.held: dict[str, Memory] = {}
        """Those in use, which a server drops to keep its budget. No part of the documented API."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Store {self.location}>"

    def __iter__(self) -> Iterator[str]:
        """The names of the memories, of which a database not yet created has none."""
        with suppress(NoMemoryError):
            return iter(self.names())
        return iter(())

    def __getitem__(self, name: str) -> Memory:
        """An existing memory."""
        memory = self.memory(name)
        len(memory)
        return memory

    @property
    def location(self) -> str:
        """The path, or the URL without its password."""
        return self._database.name

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return heads.names(connection)

    def close(self) -> None:
        self.held.clear()
        self._database.close()

    def memory(self, name: str) -> Memory:
        """The memory of this name, which the first `add` creates if there is none."""
        name = checked_name(name)
        return self.held.setdefault(name, Memory(Access(self._database, name)))

    def ingest(self, name: str, rows: Any, **options: Any) -> Memory:
        """Add rows to a memory, creating it the first time. The options are those of `Memory.add`.

        The first ingest sets the roles of the columns: `outcome` (by default the last), `label`,
        `frequency`, `ignore`, `numeric`, `sets`, `missing`, `derive`, `inflect` and `segments`.
        """
        memory = self.memory(name)
        memory.add(rows, **options)
        return memory

    def create(self, name: str, columns: Sequence[str], **roles: Any) -> "Receipt":
        """Make an empty memory with these columns, and the roles that `ingest` would give them."""
        from exemplar_store.intake.altering import create

        names = arguments.texts("columns", columns)
        return create(self.memory(name).access, names, Source.of(None, **roles).roles)

    def drop(self, name: str) -> None:
        """Remove a memory with all its history."""
        from exemplar_store.store import upkeep

        name = checked_name(name)
        # Writing would create a database that is not there.
        self.names()
        with self._database.writing(name) as connection:
            upkeep.drop(connection, name)
        self.held.pop(name, None)

    def copy(self, name: str, target: Location, new_name: str | None = None) -> None:
        """Copy a memory, with all its history, to another database of either kind or this one."""
        from exemplar_store.store.copying import copy

        if is_server(arguments.path("target", target)):
            raise InputError(
                "A history cannot be sent to a server. Copy to the database that it serves, or "
                "send the exemplars alone with `exemplar export` and `exemplar ingest`."
            )
        name, new_name = self[name].name, checked_name(new_name or name)
        with Store(target) as other:
            with (
                other._database.writing(new_name) as destination,
                self._database.reading() as source,
            ):
                copy(source, name, destination, new_name)
            other._database.refresh_statistics()

    def backup(self, target: Location) -> None:
        """Copy every memory, as they all stand at one moment, to a new SQLite file."""
        from exemplar_store.core.files import replacing
        from exemplar_store.store.copying import copy

        if not engines.path_of(arguments.path("target", target)):
            raise InputError("A backup is a SQLite file. `exemplar copy` writes to PostgreSQL.")
        if Path(target).exists():
            raise InputError(
                f"{target} exists, and a backup overwrites nothing. Choose a new name."
            )
        with self._database.reading() as source, replacing(target) as draft, Store(draft) as other:
            with other._database.writing("") as destination:
                for name in heads.names(source):
                    copy(source, name, destination, name)
            # A file in WAL mode cannot be opened in a read-only folder.
            other._database.maintain("PRAGMA journal_mode = DELETE")


def is_server(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def checked_name(name: str) -> str:
    cleaned = clean(arguments.text("name", name))
    if not (0 < len(cleaned) <= VALUE_CHARACTERS and cleaned.isprintable()):
        raise InputError(f"A memory's name is 1 to {VALUE_CHARACTERS} printable characters.")
    return cleaned
