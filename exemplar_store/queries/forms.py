"""From predicted changes to the forms that they give a word."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, islice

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
    draws = [None] * len(sizes) if verdicts.draws is None else verdicts.draws.tolist()
    for record, base, item, size, draw in zip(
        records, bases, items.tolist(), sizes, draws, strict=True
    ):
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
        if draw is not None and not record.get("fallback"):
            drawn = inflect(base, record["predicted"], segmentation)
            record["form"] = _redrawn(record["forms"], draw) if drawn is None else drawn


def _redrawn(forms: dict[str, float], draw: float) -> str:
    """For a drawn outcome that does not apply. Its low bits played no part in that draw."""
    bounds = list(accumulate(forms.values()))
    return list(forms)[bisect(bounds, draw * 2**32 % 1 * bounds[-1], hi=len(bounds) - 1)]


def _commonest(decisions: Decisions, item: int) -> Ints:
    """The outcomes of the exemplars that an item was decided by, the commonest first."""
    frequency = decisions.remaining(np.array([item]), Ragged.of(decisions.outcomes[None]))
    return decisions.outcomes[np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]]
