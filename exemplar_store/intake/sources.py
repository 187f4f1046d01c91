"""Rows from outside, opened against a memory's layout. Errors name the source and the line."""

import os
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from exemplar_store import formats
from exemplar_store.core.batch import Batch, Rejected, folded
from exemplar_store.core.errors import InputError, LimitError, unknown
from exemplar_store.core.layout import Layout, Role
from exemplar_store.core.progress import notices
from exemplar_store.core.roles import Roles
from exemplar_store.formats import Reading, ReadOptions
from exemplar_store.intake import arguments
from exemplar_store.intake.conforming import Conformer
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
    def open(self, layout: Layout | None) -> Iterator["Feed"]:
        known = [column.name for column in layout.given] if layout else []
        sets = (layout.separators if layout else {}) | self.roles.sets
        options = self.options
        if isinstance(self.rows, Upload):
            options = replace(options, format=options.format or formats.format_of(self.name))
        opening = formats.read(self.rows, options, known=known, sets=sets)
        with ExitStack() as stack:
            with self.blamed():
                reading = stack.enter_context(opening)
            yield Feed(self, reading)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the source's name before what goes wrong in reading it."""
        try:
            yield
        except InputError as error:
            if self.name:
                error.args = (f"{self.name}: {error}",)
            raise


class Feed:
    """An open source. Its first batch is read at once, to know the columns."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self.skipped = 0
        self._first_keys: set[str] | None = None
        batches = self._read()
        first = next(batches, formats.from_dicts([]))
        self.names = list(first.columns)
        self.batches = chain([first], batches)

    def _read(self) -> Iterator[Batch]:
        # A server puts its limit on the file or pipe that it hands over.
        most = getattr(self.source.rows, "most_rows", None) if self.source.is_bytes else None
        rows = 0
        with self.source.blamed():
            for batch in self.reading.batches:
                if most is not None and (rows := rows + len(batch)) > most:
                    raise too_many(most)
                if self._first_keys is None and len(batch):
                    self._first_keys = {folded(n) for n, c in batch.columns.items() if c[0]}
                yield batch

    @property
    def roles(self) -> Roles:
        """What the user says about the columns, and what the format says of the others."""
        said, implied = self.source.roles, self.reading.roles
        placed = {
            folded(name or "") for name in (said.outcome, said.label, said.frequency, *said.ignore)
        }

        def free(name: str | None) -> str | None:
            return None if name is None or folded(name) in placed else name

        return replace(
            said,
            outcome=said.outcome
            or (None if said.inflect or said.window else free(implied.outcome)),
            label=said.label or free(implied.label),
            frequency=said.frequency or free(implied.frequency),
            ignore=(*said.ignore, *filter(free, implied.ignore)),
            numeric=(*said.numeric, *filter(free, implied.numeric)),
            sets=implied.sets | said.sets,
            inflect=said.inflect or (None if said.outcome else implied.inflect),
        )

    def exemplars(self, batch: Batch, layout: Layout) -> Batch:
        """Conform rows that are to be stored. Bad ones are left in `rejected`."""
        with self.source.blamed():
            batch = self._named(batch, layout)
            if self.reading.keyed:
                batch = self._counted_alike(_without_strange_keys(batch, layout), layout)
            conformed = Conformer(layout, decimal=self.source.decimal).conform(batch)
            if lacking := self._lacking(batch, layout):
                raise InputError(
                    f"It has no column {lacking[0]!r}, which the memory needs. Add it, with empty "
                    "cells if its values are missing."
                )
        return conformed

    def items(self, batch: Batch, layout: Layout, needs_outcome: bool) -> Batch:
        """Conform rows that are to be classified. What they leave out is missing."""
        with self.source.blamed():
            batch = self._named(batch, layout)
            spare = set(map(folded, self.source.roles.ignore))
            if not self.reading.named and self.reading.roles.label and not layout.label:
                spare.add(self.reading.roles.label)
            kept = {
                name: cells for name, cells in batch.columns.items() if folded(name) not in spare
            }
            batch = replace(batch, columns=kept)
            if (said := replace(self.source.roles, ignore=(), sets={})) != Roles():
                from exemplar_store.intake.designing import confirm

                layout = confirm(layout, said)
            conformed = Conformer(layout, needs_outcome, self.source.decimal).conform(batch)
        return self.accepted(conformed)

    def review(self, batch: Batch, layout: Layout) -> None:
        """Pass over rows that are held already. The bad ones among them are still bad."""
        self.accepted(self.exemplars(batch, layout) if self.source.divert else batch)

    def accepted(self, batch: Batch) -> Batch:
        """Refuse a batch that has bad rows, unless they have somewhere to go."""
        for row in batch.rejected:
            if self.source.divert is None:
                place = f"{self.source.name}, line" if self.source.name else "Row"
                stop = "" if row.reason.endswith((".", "?")) else "."
                raise InputError(f"{place} {row.line}: {row.reason}{stop}")
            self.source.divert(row)
        self.skipped += len(batch.rejected)
        return batch

    def _counted_alike(self, batch: Batch, layout: Layout) -> Batch:
        """The first row decides whether keyed rows have frequencies, wherever batches are cut."""
        if not layout.frequency or self._first_keys is None:
            return batch
        name = layout.frequency.name
        key = next((n for n in batch.columns if folded(n) == folded(name)), name)
        given = batch.column(key).where(bool)
        remedy = "give a frequency in every row or in none"
        if folded(name) in self._first_keys:
            reason = f"{name!r} is missing, though the first row has it; {remedy}"
            return batch.reject((row, reason) for row in np.flatnonzero(~given).tolist())
        if not given.any():
            return batch
        reason = f"{name!r} is given, though the first row lacks it; {remedy}"
        batch = batch.reject((row, reason) for row in np.flatnonzero(given).tolist())
        return replace(batch, columns={n: c for n, c in batch.columns.items() if n != key})

    def _named(self, batch: Batch, layout: Layout) -> Batch:
        """Give the columns of a format that has no names those of the memory, by position."""
        for name, separator in self.reading.roles.sets.items():
            if (column := layout.by_name.get(folded(name))) and column.separator != separator:
                raise InputError(
                    f"Its column {name!r} holds sets joined by {separator!r}, but the memory's "
                    f"does not. Change that with `exemplar alter --set`."
                )
        if self.reading.named or not batch.columns:
            return batch
        label = self.reading.roles.label
        names = [name for name in batch.columns if name != label]
        # A narrower file has the memory's invented names too, but not in the same places.
        if all(name in layout.by_name for name in names) and not self._lacking(batch, layout):
            return batch
        targets = [column.name for column in layout.coded if not column.derived]
        if len(names) != len(targets):
            raise InputError(
                f"It has {len(names)} columns with no names, but the memory has {len(targets)} "
                "features and outcome. Name the columns with --columns."
            )
        renamed = dict(zip(names, targets, strict=True))
        if label and layout.label:
            renamed[label] = layout.label.name
        return replace(batch, columns={renamed.get(n, n): c for n, c in batch.columns.items()})

    def _lacking(self, batch: Batch, layout: Layout) -> list[str]:
        """The needed columns that a header lacks. Rows with their own keys may leave some out."""
        if self.reading.keyed or not batch.columns:
            return []
        present = set(map(folded, batch.columns))
        needed = [c.name for c in layout.coded if not c.derived and not c.optional]
        if layout.derive or layout.window:
            from exemplar_store.lexicon import Rule, Window

            needed += [Rule.parse(text).source for text in layout.derive]
            if layout.window:
                made = {feature.name for feature in Window.parse(layout.window).features}
                if present.isdisjoint(map(folded, made)):
                    needed = [name for name in needed if name not in made]
        return [name for name in needed if folded(name) not in present]


def too_many(most: int) -> LimitError:
    return LimitError(
        f"This request takes at most {most:,} rows. Send them in parts, or use the database "
        "directly. The same --as-of gives every part the same revision."
    )


def _without_strange_keys(batch: Batch, layout: Layout) -> Batch:
    """Where each row names its columns, an unknown one is the fault of the rows that fill it."""
    for name in [name for name in batch.columns if folded(name) not in layout.by_name]:
        reason = unknown("column", name, (column.name for column in layout.given))
        filled = np.flatnonzero(batch.columns[name].where(bool)).tolist()
        batch = batch.reject((row, reason) for row in filled)
        batch = replace(batch, columns={n: c for n, c in batch.columns.items() if n != name})
    return batch


def warn_of_labels(batch: Batch, layout: Layout) -> None:
    for column in layout.having(Role.FEATURE):
        distinct = len(batch.columns[column.name].texts)
        if distinct >= max(20, 0.9 * len(batch)) and not (column.numeric or column.separator):
            notices.warning(
                "The feature %r has a different value in almost every row, so it is probably a "
                "label. If so, give it to --label or --ignore, here or in `exemplar alter`.",
                column.name,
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
