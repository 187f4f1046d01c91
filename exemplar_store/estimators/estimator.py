"""scikit-learn's contract for a classifier, over any of the models."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from exemplar_store.core.arrays import Array, Floats, Ints
from exemplar_store.core.errors import ExemplarError, InputError
from exemplar_store.core.layout import Layout
from exemplar_store.core.roles import Roles
from exemplar_store.estimators import tables
from exemplar_store.estimators.holding import Holding
from exemplar_store.intake import arguments
from exemplar_store.intake.sources import Source
from exemplar_store.models.classifier import Classifier, Decisions
from exemplar_store.models.spec import Spec, parse_spec

# scikit-learn's name for the features is part of its contract.
# ruff: noqa: N803

_NOT_OPTIONS = ("numeric", "sets", "missing", "options")


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Every parameter but the last four is the model option of its name. None leaves one out."""

    _name: ClassVar[str]

    features: str = "."
    frequency: str = "token"
    numeric: str | Sequence[str] | None = None
    """The columns that hold numbers. By default, those of floats."""
    sets: Mapping[str, str] | None = None
    missing: str | Sequence[str] | None = None
    options: Mapping[str, object] | None = None
    """Further model options, such as `{"metric.gender": "mvdm"}`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Remember these rows and no others. Sample weights are frequencies."""
        self.__dict__.pop("_holding", None)
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Remember these rows too. `classes` only reserves columns of `predict_proba`."""
        first = not self.__sklearn_is_fitted__()
        with _as_value_errors():
            table, y = self._table(X, reset=first), _labels(y)
            check_consistent_length(table.columns[0].codes, y)
            frequency = tables.frequencies(sample_weight, len(y))
            if first and not frequency.any():
                raise InputError("Every sample_weight is zero, which leaves nothing to remember.")
            holding = Holding(self._layout(table)) if first else self._holding
            spec, outcomes = self._parse(holding.layout), tables.encoded("y", y)
            labels = [y[np.sort(np.unique(outcomes.codes, return_index=True)[1])]]
            labels += [] if classes is None else [_labels(classes)]
            classes, names = _classes(labels if first else [self.classes_, *labels])
            holding.add(table.rows(holding.layout, outcomes), frequency)
        self.classes_: Array = classes
        self._holding: Holding = holding
        self._spec, self._names, self.model_ = spec, names, str(spec)
        return self

    def predict(self, X: Any) -> Array:
        with _as_value_errors():
            model, decisions = self._decide(X)
        predicted: Array = self.classes_[self._places(model)[decisions.winners]]
        return predicted

    def predict_proba(self, X: Any) -> Floats:
        """A row for each item, and a column for each of `classes_`."""
        with _as_value_errors():
            model, decisions = self._decide(X)
            size, places = len(decisions.winners), self._places(model)
            probabilities = np.zeros((size, len(self.classes_)))
            for chosen in model.blocks(size):
                verdicts = decisions.verdicts(chosen)
                listed = verdicts.scores.outcomes
                probabilities[chosen[listed.owners], places[listed.values]] = verdicts.probabilities
        return probabilities

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_holding")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        # This is about clouds of floats, between which only IB1 measures distances.
        tags.classifier_tags.poor_score = self._name != "ib1"
        return tags

    def _table(self, X: Any, reset: bool) -> tables.Table:
        table = validate_data(self, tables.checked(X), reset=reset, skip_check_array=True)
        return tables.read(table, self._roles.sets if reset else self._holding.layout.separators)

    @property
    def _roles(self) -> Roles:
        return Source.of(None, numeric=self.numeric, sets=self.sets, missing=self.missing).roles

    def _layout(self, table: tables.Table) -> Layout:
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(len(table.columns))])
        return table.layout(list(names), self._roles, detect_numbers=self.numeric is None)

    def _parse(self, layout: Layout) -> Spec:
        given = {k: v for k, v in self.get_params(deep=False).items() if k not in _NOT_OPTIONS}
        more = arguments.values("options", self.options or {})
        settings = (f"{k}={v}" for k, v in (*given.items(), *more.items()) if v is not None)
        return parse_spec(f"{self._name}:{','.join(settings)}", layout)

    def _decide(self, X: Any) -> tuple[Classifier, Decisions]:
        check_is_fitted(self)
        rows = self._table(X, reset=False).rows(self._holding.layout)
        model, memory = self._holding.model(self._spec)
        return model, model.decide(memory, memory.vocabulary.items(rows, memory.layout))

    def _places(self, model: Classifier) -> Ints:
        """The place among `classes_` of each outcome, by its value id."""
        places = np.zeros(len(model.vocabulary), np.int64)
        places[model.outcomes] = [self._names[n] for n in model.vocabulary.names(model.outcomes)]
        return places


def _labels(y: Any) -> Array:
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    labels: Array = column_or_1d(y, warn=True)
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == labels.round())).all():
        raise InputError("Unknown label type: continuous, infinite or NaN. Give y as classes.")
    return labels


def _classes(parts: list[Array]) -> tuple[Array, dict[str, int]]:
    """The sorted labels, and the place of each by its text. Of those with one text, the first."""
    if len({part.dtype.kind in "OUT" for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    labels = np.concatenate(parts)
    cells = tables.encoded("y", labels)
    firsts = np.unique(cells.codes, return_index=True)[1]
    try:
        order = np.argsort(labels[firsts])
    except TypeError:
        raise InputError(
            "y mixes labels of different types, or lacks some. Use one type."
        ) from None
    return labels[firsts[order]], {cells.texts[code]: n for n, code in enumerate(order.tolist())}


@contextmanager
def _as_value_errors() -> Iterator[None]:
    """scikit-learn's users and tools expect that kind."""
    try:
        yield
    except ExemplarError as error:
        raise ValueError(str(error)) from None
