"""A file of people's ratings of candidate forms or outcomes."""

from dataclasses import dataclass, replace

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, group_rows
from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.core.progress import notices
from exemplar_store.intake import arguments
from exemplar_store.intake.conforming import Conformer, Faults
from exemplar_store.intake.sources import Source
from exemplar_store.studies.rows import names_of


@dataclass(frozen=True)
class Ratings:
    """A row for each rating."""

    rows: Batch
    names: Cells
    values: Floats
    groups: Cells | None
    items: Ints
    candidates: Ints
    """Equal for the rows of one item that have one candidate."""


def read_ratings(
    source: Source,
    layout: Layout,
    rating: str,
    candidate: str | None,
    item: str | None,
    by: str | None,
) -> Ratings:
    if layout.window:
        raise InputError("A wug test needs a memory with one row for each word, not a --window.")
    answer, own = answer_column(layout), f"{arguments.text('rating', rating)}:"
    blanks = {"", *(token.removeprefix(own) for token in source.roles.missing)}
    others = tuple(token for token in source.roles.missing if not token.startswith(own))
    with replace(source, roles=replace(source.roles, missing=others)).open(layout) as feed:
        given = feed.accepted(Batch.stack(list(feed.batches)))
        blank = _column(source, given, "rating", rating).where(blanks.__contains__)
        if blank.all():
            raise InputError(f"{source.name or 'The input'} has no ratings.")
        if blank.any():
            notices.warning("Rows without a rating are passed over: %s.", f"{blank.sum():,}")
        given = given.take(~blank)
        # Other columns, such as the participant, only come along.
        known = layout.by_name.keys() - {folded(answer), folded(layout.outcome.name)}
        columns = {name: cells for name, cells in given.columns.items() if folded(name) in known}
        columns[answer] = _column(
            source, given, "candidate", answer if candidate is None else candidate
        )
        rows = feed.items(replace(given, columns=columns), layout, needs_outcome=True)
        faults: Faults = {}
        values = Conformer(layout, decimal=source.decimal).canonical(
            Column(-1, rating, Role.FEATURE, numeric=True),
            _column(source, given, "rating", rating),
            faults,
        )
        feed.accepted(given.reject(faults.items()))
    names = names_of(rows, layout) if item is None else _column(source, given, "item", item)
    if not all(names.texts):
        notices.warning(
            "Items without a name count as one if their features are equal. See --item."
        )
    features = (rows.columns[feature.name].codes for feature in layout.features)
    items = group_rows([names.codes, *features], len(rows))[1]
    return Ratings(
        rows,
        names,
        np.array(values.tolist(), np.float64),
        None if by is None else _column(source, given, "by", by),
        items,
        group_rows([items, rows.columns[answer].codes], len(rows))[1],
    )


def _column(source: Source, rows: Batch, option: str, name: str) -> Cells:
    for header, cells in rows.columns.items():
        if folded(header) == folded(arguments.text(option, name)):
            return cells
    with source.blamed():
        raise InputError(f"{unknown('column', name, rows.columns)} Name it with --{option}.")


def answer_column(layout: Layout) -> str:
    return layout.inflect[1] if layout.inflect else layout.outcome.name


def item_names(ratings: Ratings, chosen: Ints, layout: Layout) -> list[str]:
    """An item without a name goes by its features."""
    columns = [ratings.rows.columns[feature.name] for feature in layout.features]
    return [
        ratings.names[row] or " ".join(cells[row] for cells in columns) for row in chosen.tolist()
    ]
