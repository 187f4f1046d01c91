"""What the models that another library fits have in common: limits, notices and refits."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec
from threading import Lock
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged
from exemplar_store.core.errors import MissingExtraError, ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.progress import notices, task
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.comparison.design import Design
from exemplar_store.models.discrimination.sums import Matrix
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec

Fit = TypeVar("Fit")

MOST_MINUTES = 10
"""Of one core, for a fit or for all the refits of leave-one-out, as estimated from their sizes."""

# Warning filters and the libraries' thread counts belong to the whole process.
_FITTING = Lock()


class Fitted(Classifier, Generic[Fit]):
    """It is fitted when the first item is asked about, so a refusal never waits for a fit."""

    tolerance = 1e-9
    library: ClassVar[str] = "sklearn"
    constant: ClassVar[str | None] = None
    takes_sets: ClassVar[bool] = False
    trouble: ClassVar[str] = "did not converge."
    """What a warning during the fit comes to, and its remedy."""

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        # Not `super()`: a regression is also a `Network`, whose options it does not have.
        Classifier.__init__(self, spec, evidence)
        if not find_spec(self.library):
            raise MissingExtraError(f"The model {spec.name}", "comparison")
        if self.layout.outcome.separator and not self.takes_sets:
            raise ModelError(
                f"The outcome {self.layout.outcome.name!r} holds sets, and {spec.name} learns one "
                "outcome for each exemplar. Use --model logistic or ndl."
            )
        assert isinstance(evidence, Snapshot)
        self.design = Design(spec, evidence, self.constant)
        self.cues = self.design.cues

    @abstractmethod
    def seconds(self) -> float:
        """Roughly what a fit takes. It follows from sizes alone, so all machines refuse alike."""

    @abstractmethod
    def fit(self) -> Fit: ...

    @abstractmethod
    def outputs(self, fit: Fit, matrix: Matrix) -> Floats:
        """A score for each row and outcome. No row may feel the others, even in its last bit."""

    @abstractmethod
    def reasons(self, evidence: Evidence, item: Items, describe: Describe) -> Json: ...

    def link(self, shares: Floats) -> Floats:
        """The scores whose support is in proportion to these shares."""
        return shares

    @cached_property
    def prior(self) -> Floats:
        return self.link(self.outcome_frequency / self.design.frequency.sum())

    @cached_property
    def fitted(self) -> Fit | None:
        """None where there is nothing to learn: one outcome, or no cue."""
        if len(self.outcomes) == 1 or len(self.cues) == bool(self.constant):
            return None
        rows, cues = self.design.matrix.shape
        self._check_time(
            1,
            f"Fitting {self.spec.name} to {rows:,} distinct rows, {cues:,} cues and "
            f"{len(self.outcomes):,} outcomes",
            "Use fewer features or exemplars, frequency=type or lighter options.",
        )
        with (
            _FITTING,
            # Threads would change the order of the sums.
            _thread_pools(self.library).limit(limits=1),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            fit = self.fit()
        if any("interrupted by user" in str(each.message) for each in caught):
            # scikit-learn's network takes Ctrl-C to mean that it has learnt enough.
            raise KeyboardInterrupt
        if any(issubclass(each.category, UserWarning | RuntimeWarning) for each in caught):
            self.warn()
        return fit

    def warn(self) -> None:
        """Tell of the `trouble`. Python's warnings can go astray while other threads run."""
        _warn(self.spec, self.trouble)

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        left_out = self._left_out(evidence, items, held_out) if held_out.frequency.any() else None
        outputs = self._outputs(items) if left_out is None else left_out.__getitem__

        def scores(chosen: Ints) -> Scores:
            outcomes = np.tile(np.arange(len(self.outcomes)), (len(chosen), 1))
            return Scores(Ragged.of(outcomes), outputs(chosen).ravel())

        return scores

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        if not held_out.frequency.any():
            return self.reasons(evidence, item, describe)
        model, rest = self._without(evidence, item, held_out)
        return model.reasons(rest, item, describe)

    def _outputs(self, items: Items) -> Callable[[Ints], Floats]:
        fit, matrix = self.fitted, self.design.of(items)
        cueless = np.diff(matrix.indptr) == bool(self.constant)
        blind = cueless & self._blind(items.values, HeldOut.nothing(len(cueless)))

        def outputs(chosen: Ints) -> Floats:
            found = np.tile(self.prior, (len(chosen), 1))
            if fit is not None and (seen := ~blind[chosen]).any():
                found[seen] = self.outputs(fit, matrix[chosen[seen]])[:, self.design.classes]
            return found

        return outputs

    def _left_out(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Floats:
        """No shortcut is exact, so each item gets a fit of its own."""
        size, refits = items.values.size, max(items.values.size, self.design.counts.nnz)
        work = f"Leave-one-out fits {self.spec.name} afresh at least {refits:,} times, which"
        self._check_time(refits, work, "Use --folds 10.")
        outputs = np.zeros((size, len(self.outcomes)))
        with task(f"Refitting {self.spec.name}") as advance:
            for one in np.arange(size)[:, None]:
                item = items.take(one)
                model, _ = self._without(evidence, item, held_out.take(one))
                outputs[one, self.outcome_places[model.outcomes]] = model._outputs(item)(one * 0)
                advance((one[0] + 1) / size)
        return outputs

    def _without(self, evidence: Evidence, item: Items, held_out: HeldOut) -> tuple[Self, Snapshot]:
        assert isinstance(evidence, Snapshot)
        if self.spec.ignored:
            exemplars = evidence.exemplars
            rest = Snapshot.of_exemplars(exemplars.take(exemplars.entries != held_out.entries[0]))
            return type(self)(self.spec, rest), rest
        patterns = evidence.patterns
        frequency = patterns.frequency.copy()
        frequency[Ragged.stack([patterns.values, item.values]).first_equals()[-1:]] -= (
            held_out.frequency
        )
        rest = Snapshot.of(self.layout, self.vocabulary, replace(patterns, frequency=frequency))
        return type(self)(self.spec, rest), rest

    def _check_time(self, fits: int, work: str, remedy: str) -> None:
        building = 0.02 + 3e-7 * self.design.matrix.nnz
        if (minutes := fits * (building + self.seconds()) / 60) > MOST_MINUTES:
            raise ModelError(
                f"{work} would take some {minutes:,.0f} minutes, and the limit is "
                f"{MOST_MINUTES}. {remedy}"
            )


@cache
def _thread_pools(library: str) -> Any:
    """Finding them takes longer than a small fit, and only those of loaded libraries are found."""
    from threadpoolctl import ThreadpoolController

    import_module(library)
    return ThreadpoolController()


@lru_cache(256)
def _warn(spec: Spec, trouble: str) -> None:
    """Once for a spec, however many folds there are."""
    notices.warning("%s %s", spec.name, trouble)
