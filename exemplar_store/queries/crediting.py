"""What counts as correct where a row has more than one right answer."""

from itertools import chain

from exemplar_store.core.arrays import group_rows
from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.layout import Column, Layout
from exemplar_store.intake.conforming import Conformer
from exemplar_store.models.competitors import competing
from exemplar_store.models.spec import Spec
from exemplar_store.queries.predictions import Predictions


def from_sets(
    sets: Cells, predictions: Predictions, column: Column, spec: Spec
) -> tuple[Cells, bool]:
    """One observed outcome for each row, and whether no row had a choice.

    It is the predicted one if the row's set has it, and else the first of the set that competes.
    """
    members = [list(dict.fromkeys(column.members(text))) for text in sets.texts]
    if "competitors" in spec.options:
        names = list(dict.fromkeys(chain(predictions.outcomes, *members)))
        allowed = dict(zip(names, competing(spec["competitors"], names).tolist(), strict=True))
        members = [[name for name in own if allowed[name]] or own[:1] for own in members]
    pairs = zip(sets.codes.tolist(), predictions.predicted, strict=True)
    observed = [guess if guess in members[code] else members[code][0] for code, guess in pairs]
    return Cells.of(observed), all(len(own) == 1 for own in members)


def by_form(predictions: Predictions, rows: Batch, layout: Layout) -> Cells:
    """The observed outcome where the form is right, and else the change to the predicted form.

    Rows with the same word and features are variants, and the form of any of them is right.
    """
    from exemplar_store.lexicon import changes

    bases, forms = (rows.columns[name] for name in layout.inflect)
    alike = [bases.codes, *(rows.columns[feature.name].codes for feature in layout.features)]
    words = group_rows(alike, len(rows))[1].tolist()
    variants = set(zip(words, forms.tolist(), strict=True))
    guessed = [record["form"] for record in predictions.records()]
    right = [pair in variants for pair in zip(words, guessed, strict=True)]
    credited = [
        form if ok else guess
        for form, guess, ok in zip(forms.tolist(), guessed, right, strict=True)
    ]
    return changes(bases, Cells.of(credited), Conformer(layout).segmentation(layout.inflect[0]))
