"""Skousen's Analogical Modeling."""

from typing import TYPE_CHECKING

from exemplar_store.models.options import EXEMPLAR_WEIGHTS, Definition, Need, choice, real, whole

if TYPE_CHECKING:
    from exemplar_store.models.spec import Spec


def _need(spec: "Spec") -> Need:
    one_by_one = spec["remember"] != "1" or "max_exemplars" in spec.options
    return Need.EXEMPLARS if one_by_one else Need.MASKS


MODELS = {
    "aml": Definition(
        "am.aml.AML",
        {
            "counting": choice("quadratic", "linear"),
            "given": choice("include", "exclude"),
            "nulls": choice("value", "exclude", "match", "mismatch"),
            "selection": choice("plurality", "random"),
            "remember": real(1, 0, 1),
            "seed": whole(0),
            "max_exemplars": whole(None, 1),
            "exemplar_weights": EXEMPLAR_WEIGHTS,
            "work_limit": whole(None, 1, 10**9),
        },
        "pointers",
        _need,
        slow=lambda spec: len(spec.features) > 16,
    ),
}
