"""The estimators, and the options that each takes."""

from dataclasses import dataclass

from exemplar_store.estimators.estimator import Estimator


@dataclass(kw_only=True, repr=False, eq=False)
class IB1Classifier(Estimator):
    """Memory-based learning with TiMBL's defaults. `k` counts distances, not exemplars.

    >>> IB1Classifier().fit([["F", "e"], ["M", "er"]], ["-n", "-0"]).predict([["F", "el"]]).tolist()
    ['-n']
    """

    _name = "ib1"

    k: int = 1
    weighting: str | None = "gr"
    metric: str = "overlap"
    decay: str = "none"
    alpha: float | None = None
    beta: float | None = None
    threshold: int | None = None
    bins: int | None = None
    exact: str | None = None
    ties: str | None = None
    seed: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class AMLClassifier(Estimator):
    """Skousen's Analogical Modeling. Probabilities are shares of the pointers."""

    _name = "aml"

    counting: str = "quadratic"
    given: str = "include"
    nulls: str = "value"
    selection: str = "plurality"
    remember: float = 1
    seed: int = 0
    max_exemplars: int | None = None
    work_limit: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class NDLClassifier(Estimator):
    """Naive Discriminative Learning. `features` may have interactions, as in `.^2`."""

    _name = "ndl"

    probabilities: str = "clip"
    duplicates: str = "once"
    background: str = "no"
    absent: str | None = None
    bins: int | None = None
    solver: str | None = None
