"""Nosofsky's Generalized Context Model: every exemplar votes, by its similarity to the item."""

from dataclasses import replace
from functools import cached_property
from math import exp, floor

import numpy as np

from exemplar_store.core.arrays import Floats
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Json
from exemplar_store.models.kernels import kernel
from exemplar_store.models.mbl.differences import Metrics, between_profiles
from exemplar_store.models.mbl.ib1 import IB1
from exemplar_store.models.mbl.polls import Poll
from exemplar_store.models.mbl.search import (
    FREQUENCY,
    HELPERS,
    NEIGHBOURS,
    OUTCOME,
    Found,
    Queries,
    Space,
    search,
)
from exemplar_store.models.mbl.voting import EXPONENTIAL, Results, Rule, Tally, nearest_neighbours
from exemplar_store.models.scores import HeldOut, Scorer, Scores

_RINGS_EXPLAINED = 10
# A similarity is split into two whole numbers of this size, whose sums are exact in any order.
_UNIT = 2.0**26
# Not far below exp(−600), a double becomes 0.
_FAINTEST = 600.0


def _exponent(rule: Rule, distance: float) -> float:
    distance = max(distance, 0.0)
    exponent: float = rule.alpha * (distance if rule.beta == 1 else distance**rule.beta)
    return exponent


@kernel(*HELPERS, _exponent, apart=[between_profiles])
def summed_similarity(
    space: Space,
    metrics: Metrics | None,
    queries: Queries,
    rule: Rule,
    found: Found,
    tally: Tally,
    results: Results,
) -> None:
    """Σ exp(−c·dᵖ) over the exemplars of each outcome, with d = (Σ w·δʳ)^(1/r).

    The search gives dʳ, and the rule has c as α and p/r as β. Where even the nearest exemplar's
    similarity is too small for a double, all are scaled up alike.
    """
    coarse, fine, least = tally.votes, tally.remainders, tally.exponents
    for index in range(len(queries.codes)):
        search(space, metrics, queries, index, 0, False, found)
        neighbours, distances = found.neighbours, found.neighbour_distance
        for outcome in range(len(least)):
            coarse[outcome], fine[outcome], least[outcome] = 0, 0, np.inf
        nearest = np.inf
        for neighbour in range(found.sizes[NEIGHBOURS]):
            outcome, nearest = neighbours[neighbour, OUTCOME], min(nearest, distances[neighbour])
            distances[neighbour] = _exponent(rule, distances[neighbour])
            least[outcome] = min(least[outcome], distances[neighbour])
        # Each term is taken relative to its outcome's largest, to keep a faint outcome precise.
        for neighbour in range(found.sizes[NEIGHBOURS]):
            outcome, frequency = neighbours[neighbour, OUTCOME], neighbours[neighbour, FREQUENCY]
            units = exp(least[outcome] - distances[neighbour]) * _UNIT
            coarse[outcome] += float(floor(units)) * frequency
            fine[outcome] += float(floor((units - floor(units)) * _UNIT)) * frequency
        end, shift = results.offsets[index], max(0.0, _exponent(rule, nearest) - _FAINTEST)
        for outcome in range(len(least)):
            if coarse[outcome]:
                total = (coarse[outcome] + fine[outcome] / _UNIT) / _UNIT
                results.outcomes[end], results.votes[end] = (
                    outcome,
                    total * exp(shift - least[outcome]),
                )
                end += 1
        results.offsets[index + 1], results.nearest[index] = end, nearest


class GCM(IB1):
    kernel = summed_similarity

    @cached_property
    def rule(self) -> Rule:
        alpha, beta = float(self.spec["sensitivity"]), float(self.spec["p"]) / float(self.spec["r"])
        return Rule(_RINGS_EXPLAINED, EXPONENTIAL, alpha, beta)

    def adjusted(self, weights: Floats) -> Floats:
        """Attention is shared out: the weights add up to 1."""
        weights = super().adjusted(weights)
        totals = np.cumsum(weights, axis=-1)[..., -1:]
        return weights / np.where(totals > 0, totals, 1)

    @property
    def exhaustive(self) -> bool:
        return True

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        scorer = super().score(evidence, items, held_out)

        def rooted(scores: Scores) -> Scores:
            return scores._replace(details={"distance": self._rooted(scores.details["distance"])})

        return lambda chosen: rooted(scorer(chosen))

    def explained(self, poll: Poll) -> Poll:
        return replace(poll, kernel=nearest_neighbours)

    def reasons(self, poll: Poll, neighbours: list[Json]) -> Json:
        for neighbour in neighbours:
            neighbour["votes"] = neighbour["frequency"] * exp(
                -_exponent(self.rule, neighbour["distance"])
            )
            neighbour["distance"] = float(self._rooted(neighbour["distance"]))
        everyone = int(self.outcome_frequency.sum() - poll.queries.own_frequency[0])
        return {"further": everyone - sum(neighbour["frequency"] for neighbour in neighbours)}

    def _rooted(self, sums: Floats) -> Floats:
        return sums ** (1 / float(self.spec["r"]))
