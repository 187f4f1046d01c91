"""How well predicted probabilities fit the observed outcomes, as R's `ndlStatistics` has it."""

from math import exp, expm1, log
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, sum_by
from exemplar_store.evaluation.statistics import Crosstab

FLOOR = 1e-10
"""Stands in for any lower probability, so that one 0 does not make the sum infinite."""
_STEPS = 200


class Likelihood(NamedTuple):
    log_likelihood: float
    null_log_likelihood: float
    """Of giving every row the shares of the observed outcomes."""
    deviance: float
    null_deviance: float
    r2: float | None
    nagelkerke: float | None
    zeros: int
    """How often the observed outcome had no probability, and counted as `FLOOR`."""
    concordance: float | None
    """The area under the ROC curve, where there are two outcomes."""
    parameters: int | None
    """This and the rest need a model that counts its parameters, scored in-sample."""
    df: int | None
    aic: float | None
    bic: float | None


def likelihood(
    chance: Floats, crosstab: Crosstab, binary: bool, parameters: int | None
) -> Likelihood:
    """`chance` is each row's probability of its observed outcome."""
    weights, n = crosstab.weights, crosstab.n
    sizes = sum_by(crosstab.observed, weights)
    sizes = sizes[sizes > 0]
    fit = float((weights * np.log(chance.clip(FLOOR, 1))).sum())
    null = float((sizes * np.log(sizes / n)).sum())
    q = parameters
    return Likelihood(
        log_likelihood=fit,
        null_log_likelihood=null,
        deviance=0.0 - 2 * fit,
        null_deviance=0.0 - 2 * null,
        r2=1 - fit / null if null else None,
        nagelkerke=(exp(2 * (null - fit) / n) - 1) / expm1(2 * null / n) if null else None,
        zeros=int(weights[chance < FLOOR].sum()),
        concordance=_concordance(chance, crosstab) if binary and len(sizes) == 2 else None,
        parameters=q,
        df=None if q is None else n * len(sizes) - q,
        aic=None if q is None else 2 * q - 2 * fit,
        bic=None if q is None else q * log(n) - 2 * fit,
    )


def histogram(probabilities: Floats, weights: Ints) -> list[tuple[float, int]]:
    """How often each probability occurs, to the nearest 0.005."""
    counts = sum_by(np.rint(probabilities * _STEPS).astype(np.int64), weights).tolist()
    return [(step / _STEPS, count) for step, count in enumerate(counts) if count]


def _concordance(chance: Floats, crosstab: Crosstab) -> float:
    """How often a row of the first outcome gives it more probability than a row of the second."""
    first, weights = crosstab.observed == 0, crosstab.weights
    # Rounded, since 1 - p must tie with the p of a row that had the same probabilities.
    levels = np.unique(np.where(first, chance, 1 - chance).round(12), return_inverse=True)[1]
    own, other = (np.bincount(levels, weights * side) for side in (first, ~first))
    return float((own * (other.cumsum() - other / 2)).sum() / (own.sum() * other.sum()))
