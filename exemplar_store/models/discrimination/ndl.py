"""Naive Discriminative Learning: Rescorla-Wagner weights at equilibrium (Danks 2003)."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.discrimination import counts_suffice
from exemplar_store.models.discrimination.equations import (
    from_counts,
    from_events,
    solve_with_repeats,
)
from exemplar_store.models.discrimination.equilibrium import Equilibrium, dense_bytes
from exemplar_store.models.discrimination.network import Activations, Network
from exemplar_store.models.discrimination.room import fits, require
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec

if TYPE_CHECKING:
    from exemplar_store.models.discrimination.iteration import Iteration
    from exemplar_store.models.discrimination.leverage import Leverage

# Up to here, a dense solution takes seconds and about a gigabyte.
_DENSE_CUES = 9_000
# From here on it takes a second, in which iteration may well solve for a few outcomes.
_MANY_CUES, _FEW_OUTCOMES = 3_000, 100
# How many dense multiplications take as long as a sparse one.
_SPARSE_COST = 40


class NDL(Network):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self._solved: Floats | None = None
        self._solver = spec.options.get("solver")
        if counts_suffice(spec):
            shape = (len(self.cues), len(self.outcomes))
            self._equations = from_counts(
                evidence, self.cues.of_values(), self.outcome_places, shape
            )
            return
        assert isinstance(evidence, Snapshot)
        events, frequency = Items(evidence.patterns.values), evidence.patterns.frequency
        self.cues.meet(events, frequency)
        repeats = spec["duplicates"] == "keep"
        cues, shape = self.cues.of(events, repeats), (len(self.cues), len(self.outcomes))
        self._equations = from_events(cues, self.outcomes_of(events), frequency, shape)
        if repeats:
            self._solved = solve_with_repeats(self._equations, cues, frequency)

    @property
    def weights(self) -> Floats:
        if self._solved is None:
            cues, outcomes = self._equations[:2]
            require(8 * cues * outcomes, f"The weights of {cues:,} cues to {outcomes:,} outcomes")
            iteration = self._iteration_for(outcomes)
            self._solved = (
                iteration.weights(np.arange(outcomes)) if iteration else self._dense.weights()
            )
        return self._solved

    def prepare(self, evidence: Evidence, size: int) -> None:
        if self._is_small and size >= len(self.outcomes):
            _ = self.weights

    def activations(self, items: Items, held_out: HeldOut) -> Activations:
        size = items.values.size
        if held_out.frequency.any():
            cues, outcomes, leverage = self.cues.of(items), self.outcomes_of(items), self._leverage
            return lambda rows: leverage.activations(
                cues.take(rows), outcomes.take(rows), held_out.frequency[rows]
            )
        if 2 * size < len(self.outcomes) and (iteration := self._iteration_for(size)):
            # Some items' solutions fail where those of the outcomes do not.
            with suppress(ModelError):
                return iteration.activations(self.cues.of(items)).__getitem__
        return super().activations(items, held_out)

    def contributions(self, item: Items, held_out: HeldOut, cues: Ints, outcomes: Ints) -> Floats:
        if held_out.frequency.any():
            after = self.activations(item, held_out)(np.arange(1))[0, outcomes]
            weights = super().contributions(item, held_out, cues, outcomes)
            weights += np.outer(self._leverage.shares(cues), after - weights.sum(axis=0))
            return weights
        if len(outcomes) < len(self.outcomes) and (iteration := self._iteration_for(len(outcomes))):
            return iteration.weights(outcomes)[cues]
        return super().contributions(item, held_out, cues, outcomes)

    def _iteration_for(self, solutions: int) -> "Iteration | None":
        """The iterative solver, if it is the one for so many right-hand sides."""
        if self._solved is not None or (iteration := self._iteration) is None:
            return None
        slower = _SPARSE_COST * iteration.work * solutions > self._equations.cues**3
        return None if slower and self._may_be_dense else iteration

    @property
    def _is_small(self) -> bool:
        cues, outcomes = self._equations[:2]
        return cues <= _DENSE_CUES and (cues <= _MANY_CUES or outcomes > _FEW_OUTCOMES)

    @property
    def _may_be_dense(self) -> bool:
        return self._solver != "iterative" and fits(dense_bytes(self._equations))

    @cached_property
    def _iteration(self) -> "Iteration | None":
        if self._solver == "dense" or (self._is_small and self._may_be_dense):
            return None
        from exemplar_store.models.discrimination.iteration import Iteration, NoConvergenceError

        try:
            return Iteration(self._equations)
        except NoConvergenceError:
            if self._may_be_dense:
                return None
            raise

    @cached_property
    def _dense(self) -> Equilibrium:
        require(
            dense_bytes(self._equations),
            f"A dense solution for {self._equations.cues:,} cues",
            "Only leave-one-out and solver=dense need one; --folds does not.",
        )
        return Equilibrium(self._equations)

    @cached_property
    def _leverage(self) -> "Leverage":
        from exemplar_store.models.discrimination.leverage import Leverage

        if self._solved is None or not self._is_small:
            self._solved = self._dense.weights()
        return Leverage(self._dense, self._solved)
