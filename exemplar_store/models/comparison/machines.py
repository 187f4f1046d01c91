"""scikit-learn's support vector machine, random forest and backpropagation network."""

from math import log2
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from exemplar_store.core.arrays import Array, Floats, Ints, Ragged
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.comparison.fitting import Fitted
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.discrimination.sums import Matrix


class Machine(Fitted[Any]):
    """It has no weights to show, so it is explained by what it would say without each feature."""

    def cases(self) -> tuple[Matrix, Ints, Floats]:
        """Each row once for each of its outcomes, with that outcome and its frequency."""
        cells = self.design.counts.tocoo()
        return self.design.matrix[cells.row], cells.col, cells.data.astype(np.float64)

    def reasons(self, evidence: Evidence, item: Items, describe: Describe) -> Json:
        features, values = self.spec.features, item.values.values
        homes = item.columns(self.vocabulary)[item.dense(self.vocabulary).values]
        blanks = self.vocabulary.missing(features)
        variants = [item.values] + [
            Ragged.of(np.where(homes == feature.id, blank, values)[None])
            for feature, blank in zip(features, blanks, strict=True)
        ]
        decisions = self.decide(evidence, Items(Ragged.stack(variants), item.novel))
        verdicts = decisions.verdicts(np.arange(len(variants)))
        shares = verdicts.probabilities.reshape(len(variants), -1)
        own = shares[:, decisions.outcomes == decisions.winners[0]][:, 0].tolist()
        rows = zip(features, self.vocabulary.names(decisions.winners[1:]), own[1:], strict=True)
        return {
            "features": [
                {"feature": feature.name, "effect": own[0] - share, "predicted_without": winner}
                for feature, winner, share in rows
            ]
        }


class SVM(Machine):
    trouble = "did not converge. Lower the cost, or count each entry once with frequency=type."

    def seconds(self) -> float:
        matrix, outcomes = self.design.matrix, len(self.outcomes)
        return float(1e-8 * matrix.nnz * self.design.counts.nnz + 1e-4 * outcomes**2)

    def fit(self) -> Any:
        from sklearn.svm import SVC

        return SVC(
            kernel=self.spec["kernel"],
            C=float(self.spec["cost"]),
            # LIBSVM's own default.
            gamma=float(self.spec.options.get("gamma", 1 / len(self.cues))),
            max_iter=10**6,
        ).fit(*self.cases())

    def outputs(self, fit: Any, matrix: Matrix) -> Floats:
        """The contests with other outcomes that each wins, with the margins to break ties."""
        values: Floats = fit.decision_function(matrix)
        return np.column_stack([-values, values]) if values.ndim == 1 else values

    def link(self, shares: Floats) -> Floats:
        logs: Floats = np.log(shares / shares.max())
        return logs

    def support(self, scores: Array) -> Floats:
        support: Floats = np.exp(scores.clip(-600, 600))
        return support


class Forest(Machine):
    def seconds(self) -> float:
        cases, tokens = self.design.counts.nnz, self.design.frequency.sum()
        growing = 2e-8 * cases * log2(cases + 1) * (len(self.cues) ** 0.5 + len(self.outcomes) / 4)
        return float(int(self.spec["trees"]) * (1e-3 + growing + 1e-7 * tokens))

    def fit(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        trees, tokens = int(self.spec["trees"]), int(self.design.frequency.sum())
        nodes = 2 * self.design.matrix.shape[0] * trees
        require(nodes * (64 + 8 * len(self.outcomes)) + 24 * tokens, f"A forest of {trees:,} trees")
        return RandomForestClassifier(
            trees,
            # Each tree draws as many tokens as there are, and its leaves count those.
            max_samples=tokens,
            min_weight_fraction_leaf=min(0.5, (int(self.spec["leaf"]) - 0.5) / tokens),
            random_state=int(self.spec["seed"]),
        ).fit(*self.cases())

    def outputs(self, fit: Any, matrix: Matrix) -> Floats:
        shares: Floats = fit.predict_proba(matrix)
        return shares


class MLP(Machine):
    trouble = "was still learning after its last epoch. To let it go on, raise epochs."

    def seconds(self) -> float:
        cases, weights = self.design.counts.nnz, self._weights
        return float(int(self.spec["epochs"]) * (1 + cases // 200) * (6e-4 + 2e-8 * weights))

    def fit(self) -> Any:
        from sklearn.neural_network import MLPClassifier

        require(64 * self._weights, f"A network of {self._weights:,} weights")
        return MLPClassifier(
            [int(self.spec["hidden"])],
            alpha=float(self.spec["penalty"]),
            learning_rate_init=float(self.spec["rate"]),
            max_iter=int(self.spec["epochs"]),
            random_state=int(self.spec["seed"]),
        ).fit(*self.cases())

    def outputs(self, fit: Any, matrix: Matrix) -> Floats:
        # `predict_proba` multiplies dense matrices, whose last bits depend on the other rows.
        hidden = np.maximum(matrix @ fit.coefs_[0] + fit.intercepts_[0], 0)
        logits = csr_array(hidden) @ fit.coefs_[1] + fit.intercepts_[1]
        # Two outcomes share one unit.
        shares: Floats = softmax(logits * [0, 1] if logits.shape[1] == 1 else logits, axis=1)
        return shares

    @property
    def _weights(self) -> int:
        return int(self.spec["hidden"]) * (len(self.cues) + len(self.outcomes))
