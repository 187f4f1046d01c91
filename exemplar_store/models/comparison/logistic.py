"""Polytomous logistic regression, one outcome against the rest (Arppe 2008)."""

import numpy as np
from scipy.special import expit, logit

from exemplar_store.core.arrays import Array, Floats, Ints
from exemplar_store.models.comparison.regression import Regression
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.discrimination.sums import Matrix

# A fit goes on until the expected count of every cue is this close to the observed one.
_PRECISION = 1e-7
# A penalty that no finite estimate feels. Without it, separation breaks Newton's method down.
_VANISHING = 1e-8


class Logistic(Regression):
    # Closer than this, two separate fits differ by where they stopped.
    tolerance = 1e-6
    takes_sets = True
    trouble = (
        "found cues that separate an outcome from the rest, or did not converge. Some log-odds "
        "have no finite estimate, so their size is arbitrary. A penalty, such as "
        "logistic:penalty=1, keeps them finite."
    )

    def seconds(self) -> float:
        matrix = self.design.matrix
        rows, cues = matrix.shape
        if self._penalty:
            return float(len(self.outcomes) * (0.005 + 2e-6 * matrix.nnz))
        rank = min(rows, cues)
        newton = 0.01 + 1.5e-5 * rows + 1e-8 * matrix.nnz**2 / rows + 3e-10 * rank**3
        return float(len(self.outcomes) * newton + 1e-10 * rank * cues**2)

    def fit(self) -> Floats:
        design, cues = self.design, len(self.cues)
        coefficients = np.zeros((cues, len(self.outcomes)))
        intercept = design.columns[-1]
        if self._penalty:
            columns: Ints = np.delete(np.arange(cues), intercept)
        else:
            require(40 * cues**2, f"logistic with {cues:,} cues and no penalty")
            columns = design.identified
        matrix, counts = design.matrix[:, columns], design.counts.tocsc()
        for outcome, own in enumerate(coefficients.T):
            present = counts[:, [outcome]].toarray()[:, 0]
            if (present == design.frequency).all():
                own[intercept] = self.prior.max()
                continue
            own[columns], constant = self._binary(matrix, present, design.frequency - present)
            own[intercept] += constant
        return coefficients

    def link(self, shares: Floats) -> Floats:
        # An outcome that every exemplar has would be at infinity.
        logits: Floats = logit(shares.clip(max=1 - 2**-53))
        return logits

    def support(self, scores: Array) -> Floats:
        # Scaled exactly, so that small probabilities are not taken for a lack of evidence.
        support: Floats = expit(scores.clip(-600)) * 2.0**900
        return support

    @property
    def _penalty(self) -> float:
        return float(self.spec["penalty"])

    def _binary(self, matrix: Matrix, present: Ints, absent: Ints) -> tuple[Floats, float]:
        from sklearn.linear_model import LogisticRegression

        weights = np.concatenate([absent, present])
        answers, rows = np.divmod(np.flatnonzero(weights), len(present))
        model = LogisticRegression(
            C=1 / (self._penalty or _VANISHING),
            fit_intercept=bool(self._penalty),
            solver="newton-cg" if self._penalty else "newton-cholesky",
            tol=max(_PRECISION / weights.sum(), 1e-14),
            max_iter=100,
        ).fit(matrix[rows], answers, weights[weights > 0])
        if not self._penalty and np.abs(model.decision_function(matrix)).max() > 15:
            self.warn()
        return model.coef_[0], float(model.intercept_[0])
