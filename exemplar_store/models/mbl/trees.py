"""IGTree, TRIBL and TRIBL2: match the features in order of weight, and poll what is left."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, offsets_of, row_keys
from exemplar_store.core.evidence import Evidence, Lookup, Table
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.models.classifier import Json
from exemplar_store.models.kernels import kernel
from exemplar_store.models.mbl.ib1 import IB1
from exemplar_store.models.mbl.polls import Poll, split
from exemplar_store.models.mbl.trie import Rows, Trie
from exemplar_store.models.mbl.values import Coded
from exemplar_store.models.mbl.voting import Rule
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec


class Paths(NamedTuple):
    """By item and depth, the range of the sorted rows that match on so many features."""

    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, rows: Rows, items: Ints) -> "Paths":
        paths = cls(*np.zeros((2, len(items), items.shape[1] + 1), np.int64))
        if len(rows.codes):
            _descend.for_job(items.size * 40)(rows.codes, items, *paths)
        return paths

    def sums(self, amounts: Ints) -> Ints:
        running = offsets_of(amounts)
        return running[self.ends] - running[self.starts]


class Tree(IB1):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self.order = self.levels = np.argsort(-self.weights, kind="stable")

    @abstractmethod
    def branches(self, poll: Poll, paths: Paths, matched: Ints) -> Iterator[Poll]:
        """Share out a poll's items, given how many features in turn some exemplar matches."""

    def trie(self, table: Table, levels: Ints) -> Trie:
        return Trie.kept(table, levels, key=levels.tobytes())

    def warm(self, empty: Poll, size: int) -> None:
        super().warm(empty, size)
        Paths.of(empty.space.trie.rows, empty.queries.codes)

    def polls(self, lookup: Lookup, items: Coded, held_out: HeldOut) -> Iterator[Poll]:
        weights = self.weights_without(items, held_out)
        # Holding an entry out can change which of two features comes first.
        orders = np.argsort(-weights, axis=1, kind="stable")
        for alike in split(list(orders.T), len(orders)) if len(orders) > 1 else [None]:
            order = orders[0 if alike is None else alike[0]]
            space = self.space(self.trie(lookup.table, order), lookup.delta, order)
            poll = self.poll(space, items, held_out, weights, alike)
            rows, delta, queries = space.trie.rows, space.delta, poll.queries
            paths = Paths.of(rows, queries.codes)
            sizes = paths.sums(rows.frequency)
            if len(delta.frequency):
                sizes += Paths.of(delta, queries.codes).sums(delta.frequency)
            matched = np.count_nonzero(sizes[:, 1:] > queries.own_frequency[:, None], axis=1)
            yield from self.branches(poll, paths, matched)

    def reasons(self, poll: Poll, neighbours: list[Json]) -> Json:
        levels = poll.space.trie.levels[: poll.queries.depths[0]]
        if poll.alike is not None:
            for neighbour in neighbours:
                neighbour["distance"] = float(poll.details["distance"][0])
        return {"path": [self.spec.features[place].name for place in levels]}


class IGTree(Tree):
    """The deepest node that an item matches gives its commonest outcome."""

    @cached_property
    def rule(self) -> Rule:
        return Rule()

    def lookups(self, evidence: Evidence, codes: Ints) -> Iterator[Lookup]:
        assert isinstance(evidence, Snapshot)
        return super().lookups(evidence.merged, codes)

    def warm(self, empty: Poll, size: int) -> None:
        super().warm(empty, size)
        self._leaves(empty)

    def branches(self, poll: Poll, paths: Paths, matched: Ints) -> Iterator[Poll]:
        """Prune as TiMBL does: a node goes if every leaf under it agrees with the node's parent."""
        winners = _commonest(poll, paths, matched)
        size, leaves = len(poll.space.trie.rows.outcomes), self._leaves(poll)
        # Neighbouring items mostly share their nodes, so each run of them is looked up once.
        starts, ends = (winners * size + bounds.T for bounds in paths)
        fresh = ends > starts
        fresh[:, 1:] &= (starts[:, 1:] != starts[:, :-1]) | (ends[:, 1:] != ends[:, :-1])
        agreeing = np.searchsorted(leaves, ends[fresh]) - np.searchsorted(leaves, starts[fresh])
        runs = np.cumsum(fresh).reshape(fresh.shape) - 1
        dissenting = np.where(ends > starts, ends - starts - agreeing[runs], 0).T
        # The item's own leaf has just given the winner, or else is held out.
        mixed = np.count_nonzero(dissenting > dissenting[:, -1:], axis=1)
        parents = np.minimum(mixed - 1, matched).clip(0)
        differs = _commonest(poll, paths, parents) != winners
        answer = _at_nodes(poll, paths, parents + differs)
        yield replace(answer, details={**answer.details, "leaf": parents + differs >= mixed})

    def _leaves(self, poll: Poll) -> Ints:
        """For each row, its leaf's commonest outcome × the number of rows + its place, sorted."""
        rows, key = poll.space.trie.rows, poll.space.trie.levels.tobytes()
        if (leaves := self._leaves_by_order.get(key)) is None:
            size, outcomes = len(rows.outcomes), self.outcome_places[rows.outcomes]
            opens = np.append(True, (rows.codes[1:] != rows.codes[:-1]).any(axis=1))
            owners = np.cumsum(opens) - 1
            standing = [owners, -rows.frequency, -self.outcome_frequency[outcomes], outcomes]
            defaults = outcomes[np.argsort(row_keys(standing, size))[opens]]
            leaves = np.sort(defaults[owners] * size + np.arange(size))
            self._leaves_by_order = {key: leaves}
        return leaves

    @cached_property
    def _leaves_by_order(self) -> dict[bytes, Ints]:
        return {}


class Tribl(Tree):
    """IGTree on the first q features, and IB1 on the rest."""

    @cached_property
    def rule(self) -> Rule:
        return super().rule._replace(widens_shortcut=False)

    def branches(self, poll: Poll, paths: Paths, matched: Ints) -> Iterator[Poll]:
        q = int(self.spec["q"])
        yield from _among(_at_nodes(poll, paths, matched), matched < q)
        yield from _among(_beneath(poll, np.full(len(matched), q), matched), matched >= q)


class Tribl2(Tree):
    """IGTree as far as the first mismatch, and IB1 from there."""

    @cached_property
    def rule(self) -> Rule:
        return super().rule._replace(shortcut=True, widens_shortcut=False)

    def branches(self, poll: Poll, paths: Paths, matched: Ints) -> Iterator[Poll]:
        yield _beneath(poll, matched, matched)


def _among(poll: Poll, wanted: Bools) -> Iterator[Poll]:
    if wanted.any():
        yield poll.take(np.flatnonzero(wanted))


def _beneath(poll: Poll, depths: Ints, matched: Ints) -> Poll:
    """Seek each item's neighbours under its node of this depth."""
    return replace(poll, queries=poll.queries._replace(depths=depths), details={"depth": matched})


def _at_nodes(poll: Poll, paths: Paths, depths: Ints) -> Poll:
    """Let all the exemplars under each item's node of this depth vote alike."""
    queries, each = poll.queries, np.arange(len(depths))
    distances = np.zeros(len(depths))
    for level, weights in enumerate(queries.weights.T):
        distances += weights * (level >= depths)
    on_path = (codes * (level < depths) for level, codes in enumerate(queries.codes.T))
    alike = row_keys([depths, *on_path, queries.own_outcomes, queries.own_frequency], len(depths))
    rows = paths.ends[each, depths] - paths.starts[each, depths]
    return replace(
        poll,
        queries=queries._replace(weights=np.zeros_like(queries.weights[:1]), depths=depths),
        rule=Rule(),
        steps=queries.codes.shape[1] * (4 * rows.mean() + len(poll.space.delta.outcomes)),
        details={"distance": distances, "depth": depths},
        alike=alike,
    )


def _commonest(poll: Poll, paths: Paths, depths: Ints) -> Ints:
    """The winners of `_at_nodes`. No distance is wanted, so none is added up."""
    nodes = _at_nodes(poll, paths, depths)
    return (
        replace(nodes, space=poll.space._replace(sum_order=poll.space.sum_order[:0])).run().winners
    )


def _first_from(codes: Ints, level: int, value: int, start: int, end: int) -> int:
    while start < end:
        middle = (start + end) >> 1
        start, end = (middle + 1, end) if codes[middle, level] < value else (start, middle)
    return start


@kernel(_first_from)
def _descend(codes: Ints, items: Ints, starts: Ints, ends: Ints) -> None:
    for item in range(len(items)):
        start, end = 0, len(codes)
        ends[item, 0] = end
        for level in range(items.shape[1]):
            start = _first_from(codes, level, items[item, level], start, end)
            end = _first_from(codes, level, items[item, level] + 1, start, end)
            starts[item, level + 1], ends[item, level + 1] = start, end
