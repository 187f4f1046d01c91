"""Checking, repairing and purging: the jobs that read a whole memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from exemplar_store.core.arrays import Ints, group_rows, sum_by
from exemplar_store.core.batch import MISSING
from exemplar_store.core.patterns import NEVER, Incidence, Patterns, digests
from exemplar_store.core.vocabulary import look_up
from exemplar_store.store import tables
from exemplar_store.store.heads import beyond_repair, no_memory
from exemplar_store.store.tables import (
    exemplars,
    feature_index,
    memories,
    patterns,
    revisions,
    values,
)
from exemplar_store.store.views import View
from exemplar_store.store.writing import Writer, new_epoch

_REMOVED = exemplars.c.removed.is_not(None)


def differences(view: View) -> Iterator[str]:
    """Recount everything from the exemplars, and say where the tables differ."""
    found, held = _recount(view)
    revision = view.head.revision
    if (held, found.frequency.sum()) != (revision.exemplars, revision.tokens):
        yield (
            f"es_revisions: {revision.exemplars:,} exemplars and {revision.tokens:,} tokens are "
            f"recorded, but there are {held:,} and {found.frequency.sum():,}"
        )
    rows, vocabulary = found.values, view.vocabulary
    incidence = Incidence(rows, vocabulary.columns == view.head.layout.outcome.id)
    counts = incidence.counts(found.frequency, found.first)
    ids = np.flatnonzero(vocabulary.columns >= 0)
    expected: dict[sa.Table, dict[str, Ints]] = {
        patterns: {
            "id": found.ids,
            "digest": digests(rows),
            "outcome": rows.lasts,
            "frequency": found.frequency,
            "first_position": found.first,
        },
        values: {
            "id": ids,
            "frequency": counts.frequency[ids],
            "first_position": counts.first[ids],
        },
        tables.cue_outcome: dict(
            zip(("cue", "outcome", "frequency"), counts.cue_outcome, strict=True)
        ),
    }
    if view.head.cue_pairs is not None:
        blocks = [
            (*p, n) for p, n in incidence.cue_pairs(found.frequency, np.sign(found.frequency))
        ]
        columns = map(np.concatenate, zip(*blocks, strict=True))
        names = ("cue", "other", "frequency", "patterns")
        expected[tables.cue_cue] = dict(zip(names, columns, strict=True))
    for table, cells in expected.items():
        key = list(cells)[: len(table.primary_key) - 1]
        yield from _compare(table, key, view.fetch(view.select(table, *cells)), [*cells.values()])

    try:
        value_ids, lists = view.fetch(view.select(feature_index, "value_id", "pattern_ids"))
        stored = [np.repeat(value_ids, lists.lengths), lists.values]
    except ValueError:
        yield f"{feature_index.name}: a list of patterns cannot be read"
        return
    listed = [incidence.holders.owners, found.ids[incidence.holders.values]]
    yield from _compare(feature_index, ["value_id", "pattern"], stored, listed)


def rebuild(writer: Writer) -> None:
    """Derive every count and the feature index afresh from the exemplars."""
    found, held = _recount(writer)
    # Saved weights may rest on wrong counts, or tell of purged rows.
    for table in (feature_index, patterns, tables.saved):
        writer.connection.execute(table.delete().where(table.c.memory == writer.head.id))
    writer.tallies.clear()
    if len(found):
        with writer.tallies.adding(replace(found, frequency=0 * found.frequency), found, known=0):
            pass
    revision = replace(writer.head.revision, exemplars=held, tokens=int(found.frequency.sum()))
    writer.head = replace(writer.head, epoch=new_epoch(), revision=revision)


def count_forgotten(view: View) -> int:
    """A row that `alter` has refiled counts once."""
    ended = exemplars.c.removed.not_in(_alterations(view))
    query = sa.select(sa.func.count()).where(exemplars.c.memory == view.head.id, _REMOVED, ended)
    return view.connection.execute(query).scalar_one()


def purge(writer: Writer) -> None:
    """Erase the forgotten exemplars, and every pattern and value that only they held."""
    memory, execute = writer.head.id, writer.connection.execute
    spans = sa.select(exemplars.c.added, exemplars.c.removed).where(_forgotten(writer)).distinct()
    own = revisions.update().where(revisions.c.memory == memory)
    end = 0
    for added, removed in sorted(execute(spans)):
        if removed > end:
            broken = revisions.c.revision.between(max(added, end), removed - 1)
            execute(own.where(broken).values(purged=1))
            end = removed
    # What these were asked to find is part of what is being erased.
    execute(own.where(revisions.c.action.in_(["forget", "correct"])).values(source=None))
    execute(exemplars.delete().where(_forgotten(writer)))
    in_use = sa.exists().where(exemplars.c.memory == memory, exemplars.c.pattern == patterns.c.id)
    execute(patterns.delete().where(patterns.c.memory == memory, ~in_use))
    rebuild(writer)
    listed = sa.exists().where(
        feature_index.c.memory == memory, feature_index.c.value_id == values.c.id
    )
    execute(values.delete().where(values.c.memory == memory, values.c.text != MISSING, ~listed))


def drop(connection: sa.Connection, name: str) -> None:
    """It reads nothing but the name, so that a damaged memory can go too."""
    memory = connection.scalar(sa.select(memories.c.id).where(memories.c.name == name))
    if memory is None:
        raise no_memory(connection, name)
    for table in tables.OF_MEMORY:
        connection.execute(table.delete().where(table.c.memory == memory))
    connection.execute(memories.delete().where(memories.c.id == memory))


def _forgotten(view: View) -> sa.ColumnElement[bool]:
    """Rows that were forgotten or corrected, with their copies in earlier layouts.

    A row that `alter` merely refiled stays, so that the revisions before it keep their answers.
    """
    later, memory = exemplars.alias(), view.head.id
    ended = sa.exists().where(
        later.c.memory == memory,
        later.c.position == exemplars.c.position,
        later.c.removed >= exemplars.c.removed,
        later.c.removed.not_in(_alterations(view)),
    )
    return (exemplars.c.memory == memory) & _REMOVED & ended


def _alterations(view: View) -> list[int]:
    query = view.select(revisions, "revision").where(revisions.c.action == "alter")
    return list(view.connection.scalars(query))


def _recount(view: View) -> tuple[Patterns, int]:
    """Every pattern with the counts that the exemplars give it, and how many of those there are."""
    found, size = _sound_patterns(view), 0
    frequency, first = np.zeros(len(found), np.int64), np.full(len(found), NEVER)
    rows = np.full(view.head.next_pattern, -1)
    rows[found.ids] = np.arange(len(found))
    for page in view.pages():
        held, _ = view.held(page)
        own = look_up(rows, held.patterns, -1)
        if (own < 0).any() or (held.patterns < 0).any():
            raise beyond_repair(view.head.name, "es_exemplars refers to patterns that are gone")
        if (np.diff(held.positions) == 0).any() or (held.frequency < 0).any():
            raise beyond_repair(
                view.head.name, "es_exemplars repeats a position or has a negative count"
            )
        part = found.recounted(own, held.frequency, held.positions)
        frequency, first = frequency + part.frequency, np.minimum(first, part.first)
        size += len(held)
    counted = Patterns(found.ids, found.values, frequency, first)
    if not _fit_layout(view, counted.keep(frequency > 0)):
        raise beyond_repair(view.head.name, "es_patterns lists values that do not fit the columns")
    return counted, size


def _sound_patterns(view: View) -> Patterns:
    """All the patterns, once it is sure that nothing lies outside the ranges that are read."""
    head = view.head
    for key, end in (
        (values.c.id, head.next_value),
        (patterns.c.id, head.next_pattern),
        (exemplars.c.position, head.revision.last_position + 1),
    ):
        if len(view.fetch(view.select(key.table, key.name).where(key >= end).limit(1))[0]):
            raise beyond_repair(view.head.name, f"{key.table.name} has rows that no revision wrote")
    try:
        found = view.all_patterns()
    except ValueError:
        found = None
    if found is None or found.values.size != len(found) or not found.values.lengths.all():
        raise beyond_repair(view.head.name, "es_patterns has a list of values that cannot be read")
    vocabulary = view.vocabulary
    blank = all((feature.id, MISSING) in vocabulary.ids for feature in head.layout.features)
    if not blank or (look_up(vocabulary.columns, found.values.values, -1) < 0).any():
        raise beyond_repair(view.head.name, "es_values has lost rows")
    return found


def _fit_layout(view: View, found: Patterns) -> bool:
    """Whether each has one value for each column that is no set, in the layout's order."""
    coded, homes = view.head.layout.coded, view.vocabulary.columns[found.values.values]
    single = ~np.isin(homes, [column.id for column in coded if column.separator])
    expected = [column.id for column in coded if not column.separator]
    return np.array_equal(homes[single], np.tile(expected, len(found)))


def _compare(
    table: sa.Table, key: Sequence[str], stored: Sequence[Ints], expected: Sequence[Ints]
) -> Iterator[str]:
    """Compare two sets of rows, each given by column with the key's columns first."""
    # In parts, since grouping takes many times the memory of the rows.
    parts = min(16, 1 + len(stored[0]) // 500_000)
    found = [_unequal(stored, expected, part, parts)[: len(key)] for part in range(parts)]
    keys = [np.concatenate(column) for column in zip(*found, strict=True)]
    if len(keys[0]):
        example = ", ".join(f"{name} {cells[0]}" for name, cells in zip(key, keys, strict=True))
        count = len(group_rows(keys, len(keys[0]))[0])
        yield f"{table.name}: {count:,} wrong, missing or surplus, such as {example}"


def _unequal(stored: Sequence[Ints], expected: Sequence[Ints], part: int, parts: int) -> list[Ints]:
    """The rows of one part that the two sides do not hold equally often."""
    left, right = (np.flatnonzero(side[0] % parts == part) for side in (stored, expected))
    columns = [np.append(a[left], b[right]) for a, b in zip(stored, expected, strict=True)]
    signs = np.repeat([1, -1], [len(left), len(right)])
    first, groups = group_rows(columns, len(signs))
    wrong = first[sum_by(groups, signs) != 0]
    return [column[wrong] for column in columns]
