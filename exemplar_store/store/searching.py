"""Finding exemplars by their cells, through an index wherever there is one."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sqlalchemy as sa

from exemplar_store.core.arrays import Bools
from exemplar_store.core.batch import MISSING, Batch
from exemplar_store.core.layout import Column, Role
from exemplar_store.store.tables import exemplars, values
from exemplar_store.store.views import Condition, Held, View

_PATTERNS_AT_ONCE = 50_000


def search(
    view: View, where: Mapping[Column, str], positions: range | None = None
) -> Iterator[tuple[Held, Batch]]:
    """The exemplars that have all these values. A set has a value if it includes it."""
    for candidates in _candidates(view, where, positions):
        held, batch = view.rows(candidates)
        if (wanted := having(batch, where)).any():
            yield held.take(wanted), batch.take(wanted)


def having(batch: Batch, where: Mapping[Column, str]) -> Bools:
    wanted = np.ones(len(batch), np.bool_)
    for column, text in where.items():
        wanted &= batch.column(column.name).where(
            lambda cell: cell == text or text in column.members(cell)  # noqa: B023
        )
    return wanted


def labelled(view: View, labels: Sequence[str], most: int) -> Batch | None:
    """The exemplars with any of these labels, unless there are more than `most`."""
    own = view.among(exemplars.c.label, labels)
    found = view.fetch(sa.select(exemplars.c.position).where(view.present, own).limit(most + 1))[0]
    return None if len(found) > most else view.rows(view.among(exemplars.c.position, found))[1]


def count_held(view: View, positions: range) -> int:
    query = sa.select(sa.func.count()).where(view.present, _within(positions))
    return view.connection.execute(query).scalar_one()


def _within(positions: range) -> Condition:
    return exemplars.c.position.between(positions.start, positions.stop - 1)


def _candidates(
    view: View, where: Mapping[Column, str], positions: range | None
) -> Iterator[Condition]:
    """Conditions that between them cover every exemplar sought, each once."""
    given = {column: text for column, text in where.items() if text != MISSING}
    if (label := view.head.layout.label) in given:
        within = sa.true() if positions is None else _within(positions)
        yield (exemplars.c.label == given[label]) & within
        return
    coded = [
        (values.c.column_id == column.id) & (values.c.text == column.members(text)[0])
        for column, text in given.items()
        if column.role in (Role.FEATURE, Role.OUTCOME)
    ]
    if not coded or positions is not None:
        yield from view.pages(positions)
        return
    rarest = view.select(values, "id").where(sa.or_(*coded)).order_by(values.c.frequency).limit(1)
    ids = np.sort(view.fetch(view.postings(view.fetch(rarest)[0])[0])[0])
    for start in range(0, len(ids), _PATTERNS_AT_ONCE):
        yield view.among(exemplars.c.pattern, ids[start : start + _PATTERNS_AT_ONCE])
