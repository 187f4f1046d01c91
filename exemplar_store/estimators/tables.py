"""scikit-learn's X, y and sample weights as the rows of a memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from exemplar_store import formats
from exemplar_store.core import limits
from exemplar_store.core.arrays import Array, Ints
from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Layout
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import column_names
from exemplar_store.formats.values import cells_of
from exemplar_store.intake.conforming import Conformer
from exemplar_store.intake.designing import design


class Table(NamedTuple):
    """X, by column."""

    columns: list[Cells]
    floats: list[bool]
    separators: list[str | None]
    """Set where a frame's cells are lists."""

    def layout(self, names: Sequence[str], roles: Roles, detect_numbers: bool) -> Layout:
        names = column_names(names)
        outcome = "y"
        while outcome in map(folded, names):
            outcome += "_"
        said = set(map(folded, roles.sets))
        sets = {n: s for n, s in zip(names, self.separators, strict=True) if s and n not in said}
        if detect_numbers:
            # A column of nothing but NaN says nothing of its kind.
            kinds = zip(names, self.floats, self.columns, strict=True)
            numeric = tuple(name for name, floats, cells in kinds if floats and any(cells.texts))
            roles = replace(roles, numeric=numeric)
        return design([*names, outcome], replace(roles, outcome=outcome, sets=sets | roles.sets))

    def rows(self, layout: Layout, outcomes: Cells | None = None) -> Batch:
        columns = dict(zip((f.name for f in layout.features), self.columns, strict=True))
        if outcomes is not None:
            columns[layout.outcome.name] = outcomes
        batch = Batch(columns, np.arange(len(self.columns[0])) + 1)
        return _accepted(Conformer(layout, needs_outcome=outcomes is not None).conform(batch))


def checked(table: Any) -> Any:
    """A frame keeps the type of each column. All else becomes a matrix, with no cell converted."""
    if hasattr(table, "dtypes") and hasattr(table, "columns") and all(table.shape):
        return table
    dtype = None if hasattr(table, "dtype") else object
    return check_array(table, dtype=dtype, ensure_all_finite=False, input_name="X")


def read(table: Any, sets: dict[str, str]) -> Table:
    if isinstance(table, np.ndarray):
        columns = [encoded(f"x{place}", column) for place, column in enumerate(table.T)]
        return Table(columns, list(map(_holds_floats, table.T)), [None] * len(columns))
    with formats.read(table, formats.ReadOptions(), known=[], sets=sets) as reading:
        batch = _accepted(Batch.stack(list(reading.batches)))
    # pandas' named index is read first, but is no part of X.
    names = list(batch.columns)[-table.shape[1] :]
    return Table(
        [batch.columns[name] for name in names],
        [str(dtype).lower().startswith(("float", "double")) for dtype in table.dtypes],
        [reading.roles.sets.get(name) for name in names],
    )


def encoded(name: str, column: Array) -> Cells:
    values, codes = column, np.arange(len(column))
    if column.dtype.kind != "O":
        values, codes = np.unique(column, return_inverse=True)
    cells, faults = cells_of(name, list(values), None)
    for reason in faults.values():
        raise InputError(f"The {reason}.")
    return cells.take(codes)


def frequencies(sample_weight: Any, size: int) -> Ints:
    if sample_weight is None:
        return np.ones(size, np.int64)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (size,):
        raise InputError(f"sample_weight has the shape {weights.shape}. Give one for each row.")
    if not ((weights == weights.round()) & (weights >= 0) & (weights <= limits.FREQUENCY)).all():
        raise InputError(
            f"sample_weight holds frequencies: whole numbers from 0 to {limits.FREQUENCY:,}. "
            "Scale and round the weights."
        )
    return weights.astype(np.int64)


def _holds_floats(column: Array) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind == "f"
    return not any(isinstance(value, str) for value in column) and any(
        isinstance(value, float | np.floating) and value == value for value in column
    )


def _accepted(batch: Batch) -> Batch:
    for row in batch.rejected:
        raise InputError(f"Row {row.line}: {row.reason}.")
    return batch
