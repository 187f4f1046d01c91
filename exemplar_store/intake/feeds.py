"""An open source, whose batches become exemplars or items of one layout."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from exemplar_store import formats
from exemplar_store.core.batch import Batch, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Layout, Role
from exemplar_store.core.progress import notices
from exemplar_store.core.roles import Roles
from exemplar_store.formats import Reading
from exemplar_store.intake.conforming import Conformer

if TYPE_CHECKING:
    from exemplar_store.intake.sources import Source


class Feed:
    """An open source. Its first batch is read at once, to know the columns."""

    def __init__(self, source: "Source", reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self.skipped = 0
        self._first_keys: set[str] | None = None
        batches = self._read()
        first = next(batches, formats.from_dicts([]))
        self.names = list(first.columns)
        self.batches = chain([first], batches)

    def _read(self) -> Iterator[Batch]:
        with self.source.blamed():
            for batch in self.reading.batches:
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


def _without_strange_keys(batch: Batch, layout: Layout) -> Batch:
    """Where each row names its columns, an unknown one is the fault of the rows that fill it."""
    known = {name: cells for name, cells in batch.columns.items() if folded(name) in layout.by_name}
    if len(known) == len(batch.columns):
        return batch
    reasons: dict[int, str] = {}
    for name, cells in batch.columns.items():
        filled = [] if name in known else np.flatnonzero(cells.where(bool)).tolist()
        if rows := [row for row in filled if row not in reasons]:
            reason = layout.complaint(name, layout.given)
            reasons.update(dict.fromkeys(rows, reason))
    batch = batch.reject(reasons.items())
    return replace(batch, columns={name: batch.columns[name] for name in known})


def warn_of_roles(batch: Batch, layout: Layout) -> None:
    if layout.inflect and not layout.derive and layout[layout.inflect[0]].role != Role.FEATURE:
        notices.warning(
            "No feature is made from %r. Unless other columns describe the word, the models see "
            "nothing of it; add a rule such as --derive %s:suffix=5, here or in `exemplar alter`.",
            *layout.inflect[:1] * 2,
        )
    for column in layout.having(Role.FEATURE):
        distinct = len(batch.columns[column.name].texts)
        if distinct >= max(20, 0.9 * len(batch)) and not (column.numeric or column.separator):
            notices.warning(
                "The feature %r has a different value in almost every row, so it is probably a "
                "label. If so, give it to --label or --ignore, here or in `exemplar alter`.",
                column.name,
            )
