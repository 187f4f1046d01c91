"""The ways to split exemplars into those that are remembered and those that are tested."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, Ragged, group_rows, sum_by
from exemplar_store.core.errors import InputError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.patterns import digests
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec


@dataclass(frozen=True)
class Split:
    memory: Snapshot
    items: Items
    rows: Ints
    """The rows of the evaluation that this split tests."""
    chosen: Ints
    """The item of each of those rows. Equal rows share one."""
    held_out: HeldOut | None = None

    def exact_matches(self, spec: Spec) -> Bools:
        """Whether some remembered exemplar has all the features of each row."""
        patterns, vocabulary = self.memory.patterns, self.memory.vocabulary
        columns = self.items.columns(vocabulary)
        hashes = digests(Ragged.of(np.arange(len(columns))[:, None]))
        hashes[~np.isin(columns, [feature.id for feature in spec.features])] = 0
        stored, sought = (
            np.add.reduceat(hashes[values], offsets[:-1])
            for offsets, values in (patterns.values, self.items.dense(vocabulary))
        )
        stored.sort()
        order = np.argsort(sought)
        twins = np.empty(len(sought), np.int64)
        twins[order] = np.searchsorted(stored, sought[order], "right")
        twins[order] -= np.searchsorted(stored, sought[order], "left")
        exact: Bools = twins > (self.held_out.whole if self.held_out else 0)
        return exact[self.chosen]


def on_items(memory: Snapshot, items: Items) -> Split:
    rows = np.arange(items.values.size)
    return Split(memory, items, rows, rows)


def in_sample(exemplars: Exemplars, memory: Snapshot) -> Split:
    return Split(
        memory, Items(exemplars.patterns.values), np.arange(len(exemplars)), exemplars.rows
    )


def leave_one_out(exemplars: Exemplars, memory: Snapshot, each_entry: bool) -> Split:
    """Test each exemplar without its own entry. Like entries share an item, unless `each_entry`."""
    entries, rows, patterns = exemplars.entries, exemplars.rows, exemplars.patterns
    frequency = sum_by(entries, exemplars.frequency)[entries]
    named = entries if each_entry else np.full(len(rows), -1)
    distinct, chosen = group_rows([rows, frequency, named], len(rows))
    rows, frequency = rows[distinct], frequency[distinct]
    values = patterns.values.take(rows)
    places = np.zeros(len(exemplars.vocabulary), np.int64)
    places[memory.outcomes] = np.arange(len(memory.outcomes))
    whole = frequency == sum_by(exemplars.rows, exemplars.frequency)[rows]
    held_out = HeldOut(places[values.lasts], frequency, whole, named[distinct])
    return Split(memory, Items(values), np.arange(len(exemplars)), chosen, held_out)


def folds(exemplars: Exemplars, count: int, seed: int) -> Iterator[Split]:
    """Deal the entries of each outcome, shuffled, evenly to the folds."""
    entries, inverse = np.unique(exemplars.entries, return_inverse=True)
    if not 2 <= count <= len(entries):
        raise InputError(
            f"--folds must be at least 2 and at most the number of entries, {len(entries):,}."
        )
    if seed < 0:
        raise InputError("--seed must be 0 or more.")
    first, outcomes = group_rows(
        [exemplars.patterns.values.lasts[exemplars.rows[entries]]], len(entries)
    )
    # The raw stream of a bit generator, unlike `shuffle`, stays the same in every NumPy.
    shuffled = np.random.PCG64(seed).random_raw(len(entries))
    fold_of = np.empty(len(entries), np.int64)
    fold_of[np.lexsort((shuffled, first[outcomes]))] = np.arange(len(entries)) % count
    for fold in range(count):
        tested = fold_of[inverse] == fold
        distinct, chosen = np.unique(exemplars.rows[tested], return_inverse=True)
        items = Items(exemplars.patterns.values.take(distinct))
        yield Split(
            Snapshot.of_exemplars(exemplars.take(~tested)), items, np.flatnonzero(tested), chosen
        )
