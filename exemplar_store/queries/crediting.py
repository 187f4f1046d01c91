"""What counts as correct: where a row has several right answers, or outcomes are merged."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from exemplar_store.core.arrays import Bools, Floats, Ints, group_rows
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.layout import Layout
from exemplar_store.intake.conforming import Conformer
from exemplar_store.models.competitors import competing
from exemplar_store.models.spec import Spec
from exemplar_store.queries.predictions import Predictions


@dataclass(frozen=True)
class Key:
    """The right answers to some rows."""

    rows: Batch
    layout: Layout
    merge: Mapping[str, str]

    def merged(self, outcomes: Cells) -> Cells:
        return outcomes.map(self._reported) if self.merge else outcomes

    def right(self, observed: Cells, predicted: Cells) -> Bools:
        codes = self.merged(Cells.stack([observed, predicted])).codes
        right: Bools = codes[: len(observed)] == codes[len(observed) :]
        return right

    def of_outcomes(self, rows: Ints, predicted: Cells, spec: Spec) -> tuple[Cells, Bools]:
        """One observed outcome for each row, and whether the row had no choice.

        Of a set, it is the predicted one if the set has it, and else the first that competes.
        """
        column = self.layout.outcome
        cells = self.rows.columns[column.name].take(rows)
        if not column.separator:
            return cells, np.ones(len(rows), np.bool_)
        members = [list(dict.fromkeys(column.members(text))) for text in cells.texts]
        if "competitors" in spec.options:
            names = list(dict.fromkeys(chain(predicted.texts, *members)))
            allowed = dict(zip(names, competing(spec["competitors"], names).tolist(), strict=True))
            members = [[name for name in own if allowed[name]] or own[:1] for own in members]
        credited = [{self._reported(name): name for name in reversed(own)} for own in members]
        observed = [
            guess
            if guess in members[code]
            else credited[code].get(self._reported(guess), members[code][0])
            for code, guess in zip(cells.codes.tolist(), predicted.tolist(), strict=True)
        ]
        return Cells.of(observed), np.array([len(own) == 1 for own in members])[cells.codes]

    def of_forms(
        self, rows: Ints, predictions: Predictions
    ) -> tuple[Cells, Cells, Bools, Floats, Floats]:
        """The observed and predicted changes, and the probabilities of the own and the top form.

        Rows with the same word and features are variants, and the form of any of them is right.
        """
        from exemplar_store.lexicon import changes

        layout, (words, variants) = self.layout, self._variants
        bases, forms = (self.rows.columns[name].take(rows) for name in layout.inflect)
        credited, chance, top = [], [], []
        for word, form, record in zip(
            words[rows].tolist(), forms.tolist(), predictions.records(), strict=True
        ):
            guess, shares = record.get("form", MISSING), record.get("forms", {})
            credited.append(form if (word, guess) in variants else guess)
            chance.append(shares.get(form, 0.0))
            top.append(max(shares.values(), default=0.0))
        segmentation = Conformer(layout).segmentation(layout.inflect[0])
        return (
            self.rows.columns[layout.outcome.name].take(rows),
            changes(bases, Cells.of(credited), segmentation),
            np.ones(len(rows), np.bool_),
            np.array(chance),
            np.array(top),
        )

    def _reported(self, outcome: str) -> str:
        return self.merge.get(outcome, outcome)

    @cached_property
    def _variants(self) -> tuple[Ints, set[tuple[int, str]]]:
        """A number for each row's word and features, and the forms that each number has."""
        columns = self.rows.columns
        bases, forms = (columns[name] for name in self.layout.inflect)
        alike = [bases.codes, *(columns[feature.name].codes for feature in self.layout.features)]
        words = group_rows(alike, len(self.rows))[1]
        return words, set(zip(words.tolist(), forms.tolist(), strict=True))
