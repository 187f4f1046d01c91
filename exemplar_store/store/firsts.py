"""Finding the new first exemplar of a pattern or value whose first one has been forgotten."""

import numpy as np
import sqlalchemy as sa

from exemplar_store.core.arrays import Ints
from exemplar_store.core.patterns import NEVER, earliest
from exemplar_store.store.tables import exemplars, feature_index, patterns
from exemplar_store.store.views import View

_LOOK_AHEAD = 500


def of_patterns(view: View, ids: Ints) -> Ints:
    if not len(ids):
        return ids
    first = (
        sa.select(exemplars.c.position)
        .where(view.present, exemplars.c.pattern == patterns.c.id, exemplars.c.frequency > 0)
        .order_by(exemplars.c.position)
        .limit(1)
    )
    query = view.select(patterns, "id").add_columns(first.scalar_subquery())
    return _lowest(ids, *view.fetch(query.where(view.among(patterns.c.id, ids))))


def of_values(view: View, ids: Ints, start: int) -> Ints:
    """They all occur after `start`: a common value soon, and a rare one in few patterns."""
    if not len(ids):
        return ids
    following = sa.select(exemplars.c.pattern, exemplars.c.position).where(
        view.present, exemplars.c.position > start, exemplars.c.frequency > 0
    )
    held, positions = view.fetch(following.order_by(exemplars.c.position).limit(_LOOK_AHEAD))
    found, rows = view.patterns_of(held)
    nearby = found.values.take(rows)
    first = _lowest(ids, nearby.values, positions[nearby.owners])
    if (rare := first == NEVER).any():
        postings, pattern = view.postings(ids[rare])
        own = (patterns.c.memory == view.head.id) & (patterns.c.id == pattern)
        position = sa.select(patterns.c.first_position).where(own).scalar_subquery()
        value = feature_index.c.value_id
        query = postings.with_only_columns(value, sa.func.min(position)).group_by(value)
        first[rare] = _lowest(ids[rare], *view.fetch(query))
    return first


def _lowest(ids: Ints, found: Ints, positions: Ints) -> Ints:
    """The lowest position that goes with each id."""
    distinct, groups = np.unique(np.concatenate([ids, found]), return_inverse=True)
    return earliest(groups[len(ids) :], positions, len(distinct))[groups[: len(ids)]]
