"""Checking, repairing and purging: the jobs that read a whole memory."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from exemplar_store.core.arrays import Ints, group_rows, sum_by
from exemplar_store.core.errors import StorageError
from exemplar_store.core.patterns import NEVER, Incidence, Patterns, digests
from exemplar_store.core.vocabulary import look_up
from exemplar_store.store import tables
from exemplar_store.store.tables import exemplars, feature_index, patterns, revisions, values
from exemplar_store.store.views import View
from exemplar_store.store.writing import Writer, new_epoch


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

    value_ids, lists = view.fetch(view.select(feature_index, "value_id", "pattern_ids"))
    stored = [value_ids[lists.owners], lists.values]
    listed = [incidence.holders.owners, found.ids[incidence.holders.values]]
    yield from _compare(feature_index, ["value_id", "pattern"], stored, listed)


def rebuild(writer: Writer) -> None:
    """Derive every count and the feature index afresh from the exemplars."""
    found, held = _recount(writer)
    for table in (feature_index, patterns):
        writer.connection.execute(table.delete().where(table.c.memory == writer.head.id))
    writer.tallies.clear()
    if len(found):
        with writer.tallies.adding(replace(found, frequency=0 * found.frequency), found, known=0):
            pass
    revision = replace(writer.head.revision, exemplars=held, tokens=int(found.frequency.sum()))
    writer.head = replace(writer.head, epoch=new_epoch(), revision=revision)


def count_forgotten(view: View) -> int:
    query = sa.select(sa.func.count()).where(_forgotten(view))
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
    execute(values.delete().where(values.c.memory == memory, values.c.text != "", ~listed))


def drop(view: Writer) -> None:
    for table in tables.OF_MEMORY:
        view.connection.execute(table.delete().where(table.c.memory == view.head.id))
    view.connection.execute(tables.memories.delete().where(tables.memories.c.id == view.head.id))
    view.finished = True


def _forgotten(view: View) -> sa.ColumnElement[bool]:
    return (exemplars.c.memory == view.head.id) & exemplars.c.removed.is_not(None)


def _recount(view: View) -> tuple[Patterns, int]:
    """Every pattern with the counts that the exemplars give it, and how many of those there are."""
    found, size = view.all_patterns(), 0
    frequency, first = np.zeros(len(found), np.int64), np.full(len(found), NEVER)
    rows = np.full(view.head.next_pattern, -1)
    rows[found.ids] = np.arange(len(found))
    whole = (look_up(view.vocabulary.columns, found.values.values, -1) >= 0).all()
    for page in view.pages():
        held, _ = view.held(page)
        own = look_up(rows, held.patterns, -1)
        if not whole or (own < 0).any():
            raise StorageError(
                f"Exemplars of {view.head.name!r} refer to patterns or values that are gone, "
                "so no recount can mend it. Restore it from a backup."
            )
        part = found.recounted(own, held.frequency, held.positions)
        frequency, first = frequency + part.frequency, np.minimum(first, part.first)
        size += len(held)
    return Patterns(found.ids, found.values, frequency, first), size


def _compare(
    table: sa.Table, key: Sequence[str], stored: Sequence[Ints], expected: Sequence[Ints]
) -> Iterator[str]:
    """Compare two sets of rows, each given by column with the key's columns first."""
    columns = [np.concatenate(pair) for pair in zip(stored, expected, strict=True)]
    signs = np.repeat([1, -1], [len(stored[0]), len(expected[0])])
    first, groups = group_rows(columns, len(signs))
    wrong = first[sum_by(groups, signs) != 0]
    if len(wrong):
        keys = [column[wrong] for column in columns[: len(key)]]
        example = ", ".join(f"{name} {cells[0]}" for name, cells in zip(key, keys, strict=True))
        count = len(group_rows(keys, len(wrong))[0])
        yield f"{table.name}: {count:,} wrong, missing or surplus, such as {example}"
