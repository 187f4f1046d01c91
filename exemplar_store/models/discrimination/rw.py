"""Rescorla-Wagner learning: weights that depend on the order of the events."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Array, Floats, Ints
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Column
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.discrimination.cues import Combinations, rows_among
from exemplar_store.models.discrimination.learning import Events, largest, learn
from exemplar_store.models.discrimination.network import Network
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.discrimination.settings import saliences
from exemplar_store.models.spec import Spec

State = Mapping[str, Array]
"""All that learning needs in order to go on, as plain arrays."""


class OtherBinsError(Exception):
    """The cut points have moved, so the earlier weights belong to other cues."""


class RescorlaWagner(Network):
    def __init__(
        self, spec: Spec, evidence: Evidence, resumed: tuple[State, Exemplars] | None = None
    ) -> None:
        """Learn from all the exemplars, or go on from a state with those that came after it."""
        super().__init__(spec, evidence)
        self.sums_repeats = spec["duplicates"] == "keep"
        if resumed:
            earlier, exemplars = resumed
            self._recall(earlier)
        else:
            assert isinstance(evidence, Snapshot)
            exemplars = evidence.exemplars
        known = list(self.cues.interactions.values())
        self._events = self._meet(exemplars)
        self._alphas = self._saliences()
        self._start = (
            (self._places(earlier["sizes"], known), earlier["weights"]) if resumed else None
        )
        cues, outcomes = len(self.cues), len(self.outcomes)
        require(
            8 * cues * (outcomes + 512), f"The weights of {cues:,} cues to {outcomes:,} outcomes"
        )

    @cached_property
    def weights(self) -> Floats:
        weights = np.zeros((len(self.cues), len(self.outcomes)))
        if self._start:
            # A cue or outcome that has yet to occur has weights of exactly 0.
            places, earlier = self._start
            weights[places, : earlier.shape[1]] = earlier
        learn(self.spec, self._events, weights, self._alphas)
        return weights

    @cached_property
    def tolerance(self) -> float:  # type: ignore[override]
        """Small learning rates must not turn every item into a tie."""
        return Network.tolerance * min(1, largest(self.weights))

    def prepare(self, evidence: Evidence, size: int) -> None:
        _ = self.weights

    def trace(self, pairs: Sequence[tuple[int, int]]) -> Floats:
        """The weights from some cues to some outcomes, a column each, after every event."""
        assert self._start is None
        cues, outcomes = np.array(pairs, np.int64).T
        traced, columns = np.unique(outcomes, return_inverse=True)
        present = self._events.outcomes.values
        kept = self._events.outcomes._replace(values=np.searchsorted(traced, present))
        events = self._events._replace(outcomes=kept.keep(np.isin(present, traced)))
        weights = np.zeros((len(self.cues), len(traced)))
        return learn(self.spec, events, weights, self._alphas, np.column_stack([cues, columns]))

    def state(self) -> State:
        state = {
            "weights": self.weights,
            "sizes": np.array(list(self.cues.sizes.values())),
            "bins": self._bins(),
        }
        for place, cues in enumerate(self.cues.interactions.values()):
            state[f"term{place}"] = np.column_stack(cues)
        return state

    def _meet(self, exemplars: Exemplars) -> Events:
        # A selection of exemplars keeps the patterns of them all.
        patterns = exemplars.counted()
        used = patterns.frequency > 0
        distinct = Items(patterns.keep(used).values)
        self.cues.meet(distinct, patterns.frequency[used])
        return Events(
            self.cues.of(distinct, self.sums_repeats),
            self.outcomes_of(distinct),
            (np.cumsum(used) - 1)[exemplars.rows],
            exemplars.frequency,
        )

    def _recall(self, earlier: State) -> None:
        if not np.array_equal(earlier["bins"], self._bins()):
            raise OtherBinsError
        for place, term in enumerate(self.cues.interactions):
            table = earlier[f"term{place}"]
            self.cues.interactions[term] = Combinations(table[:, :-1], table[:, -1])

    def _places(self, sizes: Ints, interactions: list[Combinations]) -> Ints:
        """Where the cues of an earlier state are now."""
        main = len(sizes) - len(interactions)
        starts = np.cumsum([0, *self.cues.sizes.values()]).tolist()
        places = [
            start + np.arange(size) for start, size in zip(starts, sizes[:main], strict=False)
        ]
        now = self.cues.interactions.values()
        for before, after, start in zip(interactions, now, starts[main:], strict=False):
            places.append(rows_among(before.levels, after.levels, start))
        return np.concatenate(places)

    def _bins(self) -> Floats:
        """Numbers that are equal only where every feature is binned alike."""
        numbers: list[float] = []
        for levels in self.cues.levels.values():
            cuts, used = levels.bins or ((), ())
            numbers += [len(used), *cuts, *used]
        return np.array(numbers, np.float64)

    def _saliences(self) -> Floats:
        """Each cue's α: its own, or else its feature's, or else the general one."""
        spec, sizes = self.spec, self.cues.sizes
        for feature in spec.features:
            if spec.of_feature("alpha", feature) and (feature,) not in sizes:
                raise ModelError(
                    f"alpha.{feature.name} is for a main effect that the formula leaves out."
                )
        given = (len(term) == 1 and spec.of_feature("alpha", term[0]) for term in sizes)
        alphas = np.repeat([float(rate or spec["alpha"]) for rate in given], list(sizes.values()))
        if own := saliences(spec.options.get("alphas")):
            places = {name: place for place, name in enumerate(self.cues.names)}
            for name, rate in own:
                if name in places:
                    alphas[places[name]] = float(rate)
                elif not self._could_be_cue(name):
                    raise ModelError(unknown("cue", name, places))
        return alphas

    def _could_be_cue(self, name: str) -> bool:
        """Also true of those that a fold or an earlier revision lacks."""

        def stored(feature: Column) -> str:
            values = np.flatnonzero(self.vocabulary.columns == feature.id)
            return f"(?:{'|'.join(map(re.escape, self.vocabulary.cue_names(values, self.layout)))})"

        terms = (term for term in self.spec.terms if not any(each.numeric for each in term))
        return any(re.fullmatch(":".join(map(stored, term)), name) for term in terms)
