"""Models with a coefficient from each cue to each outcome, which they show as NDL does."""

from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.comparison.fitting import Fitted
from exemplar_store.models.discrimination.network import Network
from exemplar_store.models.discrimination.sums import Matrix
from exemplar_store.models.scores import HeldOut


class Regression(Fitted[Floats], Network):
    """A fit is the coefficients, by the columns of the design and then by its classes."""

    constant = "(intercept)"

    @cached_property
    def weights(self) -> Floats:
        """Log-odds. Those of a number are for each unit above its mean."""
        return self._coefficients / self.design.units[:, None]

    def outputs(self, fit: Floats, matrix: Matrix) -> Floats:
        logits: Floats = matrix @ fit
        return logits

    def reasons(self, evidence: Evidence, item: Items, describe: Describe) -> Json:
        return Network.explain(self, evidence, item, HeldOut.nothing(1), describe)

    def contributions(self, item: Items, held_out: HeldOut, cues: Ints, outcomes: Ints) -> Floats:
        if len(cues) == 1:
            # The intercept alone, or the fallback that takes its place.
            return self._outputs(item)(np.arange(1))[:, outcomes]
        amounts = self.design.of(item).toarray()[0, self.design.columns[cues]]
        parts: Floats = amounts[:, None] * self._coefficients[cues[:, None], outcomes]
        return parts

    @cached_property
    def _coefficients(self) -> Floats:
        """By cue and in class order."""
        if self.fitted is not None:
            return self.fitted[self.design.columns[:, None], self.design.classes]
        return np.vstack([np.zeros((len(self.cues) - 1, len(self.prior))), self.prior])
