"""Naming the exemplars that voted."""

import numpy as np

from exemplar_store.core.arrays import Ints, group_rows
from exemplar_store.core.evidence import Evidence, Probe
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import NO_VALUE, Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.mbl.polls import Poll
from exemplar_store.models.mbl.search import (
    DISTANCES,
    EXACT,
    EXACT_MATCHES,
    FREQUENCY,
    NEIGHBOURS,
    OUTCOME,
    ROW,
)
from exemplar_store.models.mbl.values import Values


def listed(
    poll: Poll, probe: Probe, evidence: Evidence, values: Values, by_masks: bool, describe: Describe
) -> list[Json]:
    """The voters of a poll of one item, ring by ring in order of arrival.

    If `by_masks`, the poll's rows only stand for the exemplars that match the item as they do.
    """
    found, tally = poll.traced()
    size, trie = found.sizes[NEIGHBOURS], poll.space.trie
    distances = found.neighbour_distance[:size]
    kept = found.distances[: found.sizes[DISTANCES]]
    places = np.searchsorted(kept, distances)
    voters = np.flatnonzero(np.append(tally.rings[: len(kept)], 0)[places])
    rows = trie.rows.codes[found.neighbours[voters, ROW]][:, np.argsort(trie.levels)]
    if by_masks:
        patterns = evidence.members(probe, probe.matches(rows))
    else:
        assert isinstance(evidence, Snapshot)
        patterns = evidence.patterns
    codes = values.coded(Items(patterns.values)).codes

    def keyed(codes: Ints, outcomes: Ints) -> Ints:
        seen = np.where(probe.matches(codes), codes, NO_VALUE) if by_masks else codes
        return np.column_stack([seen, outcomes])

    outcomes = poll.space.outcome_places[patterns.values.lasts]
    keys = np.concatenate([keyed(rows, found.neighbours[voters, OUTCOME]), keyed(codes, outcomes)])
    first, groups = group_rows(keys.T, len(keys))
    like = first[groups[len(voters) :]]
    voted = np.flatnonzero(like < len(voters))

    names = [feature.name for feature in probe.features]
    # Exact matches that answer alone vote with their weight, which all their tokens share.
    by_weight = (
        len(trie.rows.weights) and poll.rule.shortcut and tally.rings[: len(kept)].max() == 1
    )
    neighbours = []
    described = describe(patterns.take(voted))
    for row, voter, exemplars in zip(codes[voted], voters[like[voted]], described, strict=True):
        distance, place = distances[voter], places[voter]
        vote = float(tally.factors[place])
        if by_weight and distance == EXACT and found.sizes[EXACT_MATCHES]:
            vote = float(found.neighbour_weight[voter] / found.neighbours[voter, FREQUENCY])
        facts = {
            "values": {name: values.text(n, row[n]) for n, name in enumerate(names)},
            "distance": 0.0 if distance == EXACT else float(distance),
            "differs": [
                name for name, same in zip(names, probe.matches(row), strict=True) if not same
            ],
            "ring": int(tally.rings[place]),
        }
        neighbours += [e | facts | {"votes": vote * e["frequency"]} for e in exemplars]
    return sorted(neighbours, key=lambda near: (near["ring"], near["position"]))
