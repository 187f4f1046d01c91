"""From a batch as it was read to one that fits a layout: named, checked and with its rules run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from exemplar_store.core import limits
from exemplar_store.core.batch import MISSING, Batch, Cells, clean
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.intake import numbers

if TYPE_CHECKING:
    from exemplar_store.lexicon import Segmentation

Faults = dict[int, str]


@dataclass(frozen=True)
class Conformer:
    layout: Layout
    needs_outcome: bool = True
    decimal: str | None = None

    def conform(self, batch: Batch) -> Batch:
        """Give the batch every column of the layout. Rows that cannot be used become rejected."""
        layout = self.layout
        batch = replace(batch, columns={self._given(n).name: c for n, c in batch.columns.items()})
        if layout.window:
            batch = self._slide(batch, layout.window)
        if layout.frequency and (
            layout.frequency.name not in batch.columns or not self.needs_outcome
        ):
            batch.columns[layout.frequency.name] = Cells.constant("1", len(batch))
        faults: Faults = {}
        columns = {c.name: self.canonical(c, batch.column(c.name), faults) for c in layout.given}
        if layout.derive or layout.inflect:
            columns |= self._derived(columns)
        for row, reason in self._faults(columns):
            faults.setdefault(row, reason)
        rejected = batch.reject(faults.items()).rejected
        conformed = Batch({c.name: columns[c.name] for c in layout.columns}, batch.lines)
        return replace(conformed.reject(faults.items()), rejected=rejected)

    def canonical(self, column: Column, cells: Cells, faults: Faults) -> Cells:
        """Spell a column's cells as they are stored. Labels and ignored columns stay as typed."""
        if column.role in (Role.LABEL, Role.IGNORED):
            return cells
        cells = _without_tokens(column, cells)
        if column.role == Role.FREQUENCY:
            return _parsed(column, cells, partial(numbers.frequency, decimal=self.decimal), faults)
        if column.separator:
            cells = cells.map(partial(_tidy_set, column))
        elif column.numeric:
            commas = numbers.writes_decimal_commas(cells.texts)
            spell = partial(numbers.number, decimal=self.decimal, commas=commas)
            cells = _parsed(column, cells, spell, faults)
        else:
            return cells
        # If -99 is missing, so is -99.0. Stored as -99, it would vanish on the next correction.
        return _without_tokens(column, cells)

    def segmentation(self, name: str) -> "Segmentation":
        from exemplar_store.lexicon import Segmentation

        return Segmentation.parse(self.layout[name].segments or "graphemes")

    def _given(self, name: str) -> Column:
        column = self.layout[name]
        if column.derived:
            raise InputError(f"The column {name!r} is made by the memory's rules. Leave it out.")
        return column

    def _slide(self, batch: Batch, text: str) -> Batch:
        from exemplar_store.lexicon import Window

        window = Window.parse(text)
        # Rows that were stored or exported are single positions already.
        if any(feature.name in batch.columns for feature in window.features):
            return batch
        return window.apply(batch, *map(self.segmentation, (window.source, window.target)))

    def _derived(self, columns: dict[str, Cells]) -> dict[str, Cells]:
        from exemplar_store.lexicon import Rule, changes

        derived: dict[str, Cells] = {}

        def words(name: str) -> Cells:
            # Stored without the tokens, which may hold for this source only, as rules run again.
            derived[name] = _without_tokens(self.layout[name], columns[name])
            return derived[name]

        for rule in map(Rule.parse, self.layout.derive):
            made = rule.apply(words(rule.source), self.segmentation(rule.source))
            derived.update(zip((feature.name for feature in rule.features), made, strict=True))
        if self.layout.inflect:
            base, form = self.layout.inflect
            derived[self.layout.outcome.name] = changes(
                words(base), words(form), self.segmentation(base)
            )
        return derived

    def _faults(self, columns: dict[str, Cells]) -> Iterator[tuple[int, str]]:
        layout = self.layout
        outcomes = columns[layout.outcome.name]
        if self.needs_outcome and MISSING in outcomes.texts:
            named = " or ".join(map(repr, layout.inflect or [layout.outcome.name]))
            reason = f"{named} is missing, and every exemplar needs its outcome"
            if layout.outcome.missing:
                reason += "; to make a token missing in one column only, write --missing COL:TOKEN"
            yield from _rows(outcomes, {MISSING: reason})
        for column in layout.having(Role.FEATURE, Role.OUTCOME, Role.LABEL):
            cells = columns[column.name]
            if max(map(len, cells.texts), default=0) > limits.VALUE_CHARACTERS:
                yield from _rows(
                    cells, {t: why for t in cells.texts if (why := _excess(column, t))}
                )


def _without_tokens(column: Column, cells: Cells) -> Cells:
    if not column.missing:
        return cells
    return cells.map(lambda text: MISSING if text in column.missing else text)


def _tidy_set(column: Column, cell: str) -> str:
    assert column.separator
    members = column.members(cell)
    if MISSING not in members and cell.isprintable() and " " not in cell:
        return cell
    return column.separator.join(filter(None, map(clean, members)))


def _parsed(column: Column, cells: Cells, parse: Callable[[str], str], faults: Faults) -> Cells:
    reasons = {}

    def parsed(text: str) -> str:
        try:
            return parse(text)
        except ValueError as error:
            reasons[text] = f"{column.name!r}{f' = {text[:60]!r}' if text else ''} {error}"
            return text

    result = cells.map(parsed)
    faults.update(_rows(cells, reasons))
    return result


def _excess(column: Column, cell: str) -> str | None:
    members = column.members(cell)
    if len(members) > limits.CUES_PER_EXEMPLAR:
        return f"{column.name!r} holds more than the limit of {limits.CUES_PER_EXEMPLAR:,} values"
    if max(map(len, members), default=0) > limits.VALUE_CHARACTERS:
        return (
            f"a value of {column.name!r} is past the limit of {limits.VALUE_CHARACTERS} "
            "characters; keep such text in a column given to --ignore"
        )
    return None


def _rows(cells: Cells, reasons: dict[str, str]) -> Iterator[tuple[int, str]]:
    """The rows that hold a faulty text, each with its reason."""
    if reasons:
        for row in np.flatnonzero(cells.where(reasons.__contains__)).tolist():
            yield row, reasons[cells[row]]
