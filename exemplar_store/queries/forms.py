"""From predicted changes to the forms that they give a word."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from exemplar_store.core.arrays import Ints, Ragged
from exemplar_store.core.layout import Layout
from exemplar_store.core.vocabulary import Vocabulary
from exemplar_store.intake.conforming import Conformer
from exemplar_store.lexicon import inflect
from exemplar_store.models.classifier import Decisions, Json, Verdicts


def add_forms(
    records: list[Json],
    bases: list[str],
    decisions: Decisions,
    verdicts: Verdicts,
    items: Ints,
    layout: Layout,
    vocabulary: Vocabulary,
) -> None:
    """Share each word's probability among the forms that its applicable outcomes give.

    Where none applies, the form is that of the commonest outcome that does, or the word itself.
    """
    segmentation = Conformer(layout).segmentation(layout.inflect[0])

    def applied(base: str, changes: Iterable[str]) -> Iterable[tuple[str, str]]:
        forms = ((change, inflect(base, change, segmentation)) for change in changes)
        return ((change, form) for change, form in forms if form is not None)

    possible = verdicts.probabilities > 0
    offsets, outcomes = verdicts.scores.outcomes.keep(possible)
    pairs = zip(vocabulary.names(outcomes), verdicts.probabilities[possible].tolist(), strict=True)
    sizes = np.diff(offsets).tolist()
    for record, base, item, size in zip(records, bases, items.tolist(), sizes, strict=True):
        probabilities = dict(islice(pairs, size))
        if not base or base in layout[layout.inflect[0]].missing:
            continue
        # The predicted outcome comes first, so that its form wins a tie.
        changes = dict.fromkeys([record["predicted"], *probabilities])
        shares: Counter[str] = Counter()
        for change, form in applied(base, changes):
            shares[form] += probabilities[change]
        if not (total := shares.total()):
            fallbacks = applied(base, vocabulary.names(_commonest(decisions, item)))
            shares, total = Counter([next((form for _, form in fallbacks), base)]), 1
            record["form_fallback"] = True
        record["forms"] = {form: share / total for form, share in shares.most_common()}
        record["form"] = next(iter(record["forms"]))


def _commonest(decisions: Decisions, item: int) -> Ints:
    """The outcomes of the exemplars that an item was decided by, the commonest first."""
    frequency = decisions.remaining(np.array([item]), Ragged.of(decisions.outcomes[None]))
    return decisions.outcomes[np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]]
