"""Saving Rescorla-Wagner weights, and going on from them once a memory has grown."""

from collections.abc import Callable
from hashlib import sha256

from exemplar_store.access import Access
from exemplar_store.core.evidence import Evidence
from exemplar_store.models.discrimination.rw import OtherBinsError, RescorlaWagner
from exemplar_store.models.formula import spell_formula
from exemplar_store.models.spec import Spec
from exemplar_store.store import saved
from exemplar_store.store.heads import Head
from exemplar_store.store.views import View

# Change this with the order of the cues, the arithmetic or the arrays that are saved.
_FORMAT = 1
_NO_PART_IN_LEARNING = ("probabilities", "competitors")


def save(access: Access, head: Head, model: RescorlaWagner) -> None:
    saved.store(access.database, head, _key(model.spec), model.state())


def resumed(
    access: Access, view: View, spec: Spec, snapshot: Callable[[], Evidence]
) -> tuple[RescorlaWagner, Evidence] | None:
    """The model, from its saved weights and the exemplars that came later, if those will do."""
    key, cache = _key(spec), access.cache(view)
    if (since := saved.find(view, key)) is None:
        return None
    later = range(since.last_position + 1, view.head.revision.last_position + 1)
    # Otherwise new events would come among the earlier ones, or be tokens of earlier entries.
    goes_on = spec["order"] == "arrival" and spec["passes"] == "1" and not spec.by_type
    if later and not goes_on:
        return None
    counted = view.head.is_latest and spec["probabilities"] == "clip" and not spec.by_type
    evidence = cache.sql(view) if counted else snapshot()

    def resume() -> RescorlaWagner | None:
        if (state := saved.load(view, key)) is None:
            return None
        # One position past the last, since no pages at all would mean every exemplar.
        pages = list(view.pages(range(later.start, later.stop + (not later))))
        try:
            return RescorlaWagner(spec, evidence, (state, view.exemplars(None, pages)))
        except OtherBinsError:
            return None

    model = cache.derived(view, (str(spec), since.revision, len(evidence.vocabulary)), resume)
    return (model, evidence) if model else None


def _key(spec: Spec) -> str:
    options = [item for item in spec.options.items() if item[0] not in _NO_PART_IN_LEARNING]
    return sha256(repr((_FORMAT, options, spell_formula(spec.terms))).encode()).hexdigest()
