"""Polytomous mixed-effects regression in its Poisson form, as Baayen and Arppe fit it.

Count ~ Outcome + Outcome:cues + (1|Observation) + (1|Group), where an observation is a distinct
combination of cues and groups, and has one count for each outcome.
"""

from contextlib import redirect_stdout
from io import StringIO

import numpy as np

from exemplar_store.core.arrays import Array, Floats
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.comparison.regression import Regression

MOST_CELLS = 50_000_000
"""Of the fixed effects' matrix, which GPBoost takes dense."""
MOST_TOKENS = 2_000_000
"""With many more, GPBoost's optimiser stalls."""


class Mixed(Regression):
    tolerance = 1e-6
    library = "gpboost"
    trouble = (
        "found cues that never occur with some outcome, or did not converge. Some log-odds have "
        "no finite estimate, so their size is arbitrary. Fewer features may help."
    )
    _deviations: tuple[float, ...] = ()

    def seconds(self) -> float:
        rows, cues = self.design.matrix.shape
        counts = rows * len(self.outcomes)
        return float(0.1 + counts * (1e-4 + 3e-7 * cues * len(self.outcomes)))

    def fit(self) -> Floats:
        from gpboost import GPModel
        from gpboost.basic import GPBoostError

        design, outcomes = self.design, len(self.outcomes)
        rows, cues = design.matrix.shape
        if (cells := cues * max(rows * outcomes**2, cues)) > MOST_CELLS:
            raise ModelError(
                f"mixed needs a matrix of {cells:,} cells for {rows:,} distinct rows, {cues:,} "
                f"cues and {outcomes:,} outcomes, and the limit is {MOST_CELLS:,}. Use fewer "
                "features, or --model logistic."
            )
        if (tokens := design.frequency.sum()) > MOST_TOKENS:
            raise ModelError(
                f"The frequencies add up to {tokens:,}, and the limit for mixed is "
                f"{MOST_TOKENS:,}. Use frequency=type, or --model logistic."
            )
        matrix, counts = design.matrix[:, design.identified], design.counts.toarray()
        groups = np.column_stack([np.arange(rows), *design.groups])
        model = GPModel(
            likelihood="poisson",
            group_data=np.tile(groups, (outcomes, 1)),
            matrix_inversion_method="cholesky",
            num_parallel_threads=1,
        )
        fixed = np.kron(np.eye(outcomes), matrix.toarray())
        # GPBoost wants a column of ones. The first outcome's intercept becomes that of them all.
        shared = np.searchsorted(design.identified, design.columns[-1])
        fixed[:, shared] = 1
        # It prints its warnings, where they would spoil the results.
        with redirect_stdout(StringIO()) as printed:
            try:
                model.fit(counts.T.ravel().astype(np.float64), fixed)
            except GPBoostError as error:
                raise ModelError(
                    f"GPBoost could not fit the model ({str(error).strip()}). Use fewer features "
                    "or groups, or --model logistic."
                ) from None
        if printed.getvalue() or ((abs(matrix).T @ counts) == 0).any():
            self.warn()
        self._deviations = tuple(np.sqrt(model.get_cov_pars(format_pandas=False)).tolist()[1:])
        found = model.get_coef(format_pandas=False).copy()
        found[shared] = 0
        coefficients = np.zeros((cues, outcomes))
        coefficients[design.identified] = found.reshape(outcomes, -1).T
        # What all outcomes share, like the random intercepts, cancels out of the probabilities.
        coefficients -= coefficients.mean(axis=1, keepdims=True)
        return coefficients

    def link(self, shares: Floats) -> Floats:
        logs: Floats = np.log(shares) - np.log(np.sort(shares)).mean()
        return logs

    def support(self, scores: Array) -> Floats:
        support: Floats = np.exp(scores.clip(-600, 600))
        return support

    def reasons(self, evidence: Evidence, item: Items, describe: Describe) -> Json:
        reasons = super().reasons(evidence, item, describe)
        names = (column.name for column in self.spec.groups)
        return reasons | {"deviations": dict(zip(names, self._deviations, strict=False))}
