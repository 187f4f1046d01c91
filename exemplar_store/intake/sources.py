"""Rows from outside, opened against a memory's layout. Errors name the source and the line."""

import os
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from exemplar_store import formats
from exemplar_store.core.batch import Batch, Rejected
from exemplar_store.core.errors import InputError, LimitError, unknown
from exemplar_store.core.layout import Layout
from exemplar_store.core.roles import Roles
from exemplar_store.formats import ReadOptions
from exemplar_store.intake import arguments
from exemplar_store.intake.feeds import Feed
from exemplar_store.intake.numbers import DECIMALS


@dataclass(frozen=True)
class Upload:
    """A copy of someone else's file, which messages and the log call by its own name."""

    copy: Path
    name: str = ""
    """Empty where the rows came from no file, so that they are never taken for one sent before."""
    origin: str | None = None
    most_rows: int | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.copy)


@dataclass(frozen=True)
class Source:
    """A path, a binary file, a table, a dict or some dicts, with how to read them."""

    rows: Any
    options: ReadOptions = field(default_factory=ReadOptions)
    roles: Roles = field(default_factory=Roles)
    decimal: str | None = None
    divert: Callable[[Rejected], None] | None = None
    """Takes the bad rows, which otherwise stop the work."""
    key: str | None = None
    """The column that tells which rows are corrections. A new memory keeps it."""

    @classmethod
    def of(cls, rows: Any, **options: Any) -> "Source":
        """Sort keyword options, as `Store.ingest` takes them, by whom they concern."""
        decimal, divert = options.pop("decimal", None), options.pop("on_bad_row", None)
        if decimal not in (None, *DECIMALS):
            raise InputError(unknown("--decimal", str(decimal), DECIMALS))
        if "input_format" in options:
            options["format"] = options.pop("input_format")
        given = {name: value for name, value in options.items() if value is not None}
        if not isinstance(sets := given.get("sets", {}), Mapping):
            given["sets"] = dict.fromkeys(arguments.texts("sets", sets), "_")
        reading, roles = _take(ReadOptions, given), _take(Roles, given)
        for name in given:
            known = (option.name for option in (*fields(ReadOptions), *fields(Roles)))
            raise InputError(unknown("option", name, known))
        return cls([rows] if isinstance(rows, Mapping) else rows, reading, roles, decimal, divert)

    @property
    def path(self) -> Path | None:
        """Set for an ordinary file, which can be read twice."""
        if not (isinstance(self.rows, str | os.PathLike) and self.name):
            return None
        path = Path(self.rows)
        return None if path.is_fifo() or path.is_char_device() else path.resolve()

    @property
    def origin(self) -> str | None:
        """The path as the log has it, where a byte that is no text would not do."""
        if isinstance(self.rows, Upload):
            return (self.rows.origin or self.name) if self.name else None
        return str(self.path).encode(errors="backslashreplace").decode() if self.path else None

    @property
    def is_bytes(self) -> bool:
        return isinstance(self.rows, str | os.PathLike) or hasattr(self.rows, "read")

    @property
    def is_table(self) -> bool:
        return hasattr(self.rows, "__arrow_c_stream__")

    @property
    def is_endless(self) -> bool:
        whole = self.path or self.is_table or isinstance(self.rows, Upload)
        return not (whole or (not self.is_bytes and isinstance(self.rows, Sized)))

    @property
    def name(self) -> str:
        if isinstance(self.rows, Upload):
            return self.rows.name
        if isinstance(self.rows, str | os.PathLike):
            return os.fspath(self.rows)
        return "The input" if self.is_bytes else ""

    @contextmanager
    def open(self, layout: Layout | None) -> Iterator[Feed]:
        known = [column.name for column in layout.given] if layout else []
        sets = (layout.separators if layout else {}) | self.roles.sets
        options = self.options
        if isinstance(self.rows, Upload):
            options = replace(options, format=options.format or formats.format_of(self.name))
        opening = formats.read(self.rows, options, known=known, sets=sets)
        with ExitStack() as stack:
            with self.blamed():
                reading = stack.enter_context(opening)
            yield Feed(self, replace(reading, batches=self._capped(reading.batches)))

    def _capped(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A server puts its limit on the file or pipe that it hands over."""
        most, rows = getattr(self.rows, "most_rows", None) if self.is_bytes else None, 0
        for batch in batches:
            if most is not None and (rows := rows + len(batch)) > most:
                raise too_many(most)
            yield batch

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the source's name before what goes wrong in reading it."""
        try:
            yield
        except InputError as error:
            if self.name:
                error.args = (f"{self.name}: {error}",)
            raise


def too_many(most: int) -> LimitError:
    return LimitError(
        f"This request takes at most {most:,} rows. Send them in parts, or use the database "
        "directly. The same --as-of gives every part the same revision."
    )


def _take(kind: type[Any], options: dict[str, Any]) -> Any:
    """Build a dataclass from the options that it has. One name stands for a list of one."""
    chosen = {}
    for option in fields(kind):
        if option.name in options:
            value = options.pop(option.name)
            if isinstance(option.default, tuple):
                value = arguments.texts(option.name, value)
            elif option.default_factory is dict:
                value = arguments.pairs(option.name, value)
            elif option.type is bool:
                value = arguments.flag(option.name, value)
            elif option.type in (int, int | None):
                value = arguments.whole(option.name, value)
            elif not arguments.text(option.name, value):
                raise InputError(f"The option {option.name!r} is empty. Fill it or leave it out.")
            chosen[option.name] = value
    return kind(**chosen)
