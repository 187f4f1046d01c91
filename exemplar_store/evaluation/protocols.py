"""The ways to split exemplars into those that are remembered and those that are tested."""

import heapq
from dataclasses import dataclass, field, replace

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, Ragged, group_rows, offsets_of, sum_by
from exemplar_store.core.errors import InputError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.patterns import digests
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec


@dataclass(frozen=True, eq=False)
class Split:
    """Which rows are tested, and on which exemplars. It holds only their numbers, ascending."""

    rows: Ints
    without: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The exemplars that the memory is without."""
    leave_one_out: bool = False
    """Each row is tested without its own entry."""

    def remembered(self, exemplars: int) -> Ints:
        return np.delete(np.arange(exemplars), self.without)

    def remembering(self, chosen: Ints, exemplars: int) -> "Split":
        """The same rows, tested on only those of its exemplars that are chosen."""
        assert not self.leave_one_out
        others = np.delete(np.arange(exemplars), chosen)
        return replace(self, without=np.union1d(self.without, others))


@dataclass(frozen=True)
class Trial:
    """A split as a model meets it."""

    memory: Snapshot
    items: Items
    rows: Ints
    chosen: Ints
    """The item of each of those rows. Equal rows share one."""
    held_out: HeldOut | None = None

    def guessed_apart(self, entries: Ints) -> "Trial":
        """An item for each row, since one guess for all the rows of a kind is no baseline."""
        from exemplar_store.models.comparison.baselines import Entries

        items = Entries(self.items.values.take(self.chosen), self.items.novel, numbers=entries)
        held_out = self.held_out and self.held_out.take(self.chosen)
        return Trial(self.memory, items, self.rows, np.arange(len(self.rows)), held_out)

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


def on_exemplars(exemplars: Exemplars, tested: Ints, memory: Snapshot) -> Trial:
    distinct, chosen = np.unique(exemplars.rows[tested], return_inverse=True)
    return Trial(memory, Items(exemplars.patterns.values.take(distinct)), tested, chosen)


def leave_one_out(exemplars: Exemplars, tested: Ints, memory: Snapshot, each_entry: bool) -> Trial:
    """Test exemplars without their own entries. Like entries share an item, unless `each_entry`."""
    entries, rows = exemplars.entries[tested], exemplars.rows[tested]
    frequency = sum_by(exemplars.entries, exemplars.frequency)[entries]
    named = entries if each_entry else np.full(len(rows), -1)
    distinct, chosen = group_rows([rows, frequency, named], len(rows))
    rows, frequency = rows[distinct], frequency[distinct]
    values = exemplars.patterns.values.take(rows)
    places = np.zeros(len(exemplars.vocabulary), np.int64)
    places[memory.outcomes] = np.arange(len(memory.outcomes))
    whole = frequency == sum_by(exemplars.rows, exemplars.frequency)[rows]
    held_out = HeldOut(places[values.lasts], frequency, whole, named[distinct])
    return Trial(memory, Items(values), tested, chosen, held_out)


def shuffled(size: int, seed: int) -> Ints:
    """Random keys to sort by. Unlike `shuffle`, a raw stream stays the same in every NumPy."""
    keys: Ints = np.random.PCG64(seed).random_raw(size)
    return keys


def folds(exemplars: Exemplars, groups: Ints | None, count: int, seed: int) -> Ints:
    """The fold of each exemplar. The entries of each outcome are shuffled and dealt evenly.

    Whole groups are dealt instead if there are any, the largest first, each to the smallest fold.
    """
    units, sizes, order = _in_dealing_order(exemplars, groups, seed)
    if not 2 <= count <= len(order):
        kind = "entries" if groups is None else "groups"
        raise InputError(
            f"--folds must be at least 2 and at most the number of {kind}, {len(order):,}."
        )
    fold_of = np.empty(len(order), np.int64)
    if groups is None:
        fold_of[order] = np.arange(len(order)) % count
        return fold_of[units]
    filled = [(0, fold) for fold in range(count)]
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        size, fold_of[group] = filled[0]
        heapq.heapreplace(filled, (size + int(sizes[group]), filled[0][1]))
    return fold_of[units]


def holdout(exemplars: Exemplars, groups: Ints | None, size: float, seed: int) -> Bools:
    """Mark a share or a number of the entries: evenly by outcome, or else in whole groups."""
    units, sizes, order = _in_dealing_order(exemplars, groups, seed)
    total = int(sizes.sum())
    wanted = max(1, round(size * total)) if size < 1 else int(min(size, total))
    held = np.zeros(len(order), np.bool_)
    if groups is None:
        held[order] = np.diff((np.arange(total + 1) * wanted + total // 2) // total) > 0
    else:
        order = np.argsort(shuffled(len(order), seed))
        held[order] = np.cumsum(sizes[order]) - sizes[order] < wanted
    if held.all():
        raise InputError(
            f"--holdout would leave nothing of the {total:,} entries to remember. Hold out less."
        )
    return held[units]


def by_fold(entries: Ints, fold_of: Ints, tested: Ints) -> list[Split]:
    """A split for each fold with a tested row. An entry with a token in it is withheld whole."""
    wanted = np.zeros(len(entries), np.bool_)
    wanted[tested] = True
    members, tokens = _members(fold_of), _members(entries)
    splits = []
    for fold in np.unique(fold_of[tested])[:, None]:
        rows = members.take(fold).values
        without = np.sort(tokens.take(np.unique(entries[rows])).values)
        splits.append(Split(rows[wanted[rows]], without))
    return splits


def entries_in(groups: Ints, exemplars: Exemplars) -> Ints:
    """How many entries have a token in each group."""
    return np.bincount(groups[group_rows([groups, exemplars.entries], len(groups))[0]])


def _members(numbers: Ints) -> Ragged:
    """For each number, the places that hold it."""
    return Ragged(offsets_of(np.bincount(numbers)), np.argsort(numbers, kind="stable"))


def _in_dealing_order(
    exemplars: Exemplars, groups: Ints | None, seed: int
) -> tuple[Ints, Ints, Ints]:
    """Each exemplar's unit, each unit's number of entries, and the units shuffled by outcome."""
    named = exemplars.entries
    if groups is not None:
        # By its first exemplar, a group's name does not depend on how its text is numbered.
        first, numbers = group_rows([groups], len(groups))
        named = first[numbers]
    firsts, units = np.unique(named, return_inverse=True)
    sizes = np.ones(len(firsts), np.int64) if groups is None else entries_in(units, exemplars)
    first, outcomes = group_rows(
        [exemplars.patterns.values.lasts[exemplars.rows[firsts]]], len(firsts)
    )
    return units, sizes, np.lexsort((shuffled(len(firsts), seed), first[outcomes]))
