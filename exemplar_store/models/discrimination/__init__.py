"""Discriminative learning: the Rescorla-Wagner rule and its equilibrium."""

from typing import TYPE_CHECKING

from exemplar_store.models.discrimination.settings import ABSENT, ALPHAS, BINS, CUTS, RATE, complete
from exemplar_store.models.options import Definition, Need, choice, optional_choice, real, whole

if TYPE_CHECKING:
    from exemplar_store.models.spec import Spec

_SHARED = {
    "probabilities": choice("clip", "acts2probs"),
    "duplicates": choice("once", "keep"),
    "background": choice("no", "yes"),
    "absent": ABSENT,
    "bins": BINS,
    "cuts": CUTS,
}


def counts_suffice(spec: "Spec") -> bool:
    """Whether the Danks equations are a part of the count tables."""
    main_effects = all(len(term) == 1 for term in spec.terms)
    return main_effects and spec["duplicates"] == "once" and spec["background"] == "no"


def _need(spec: "Spec") -> Need:
    counted = counts_suffice(spec) and spec["probabilities"] == "clip"
    return Need.COUNTS if counted else Need.PATTERNS


def _holds_out(spec: "Spec") -> bool:
    """The shortcut is for a dense least-squares fit, and the entry must decide nothing else."""
    return (
        spec["duplicates"] == "once"
        and spec["probabilities"] == "clip"
        and spec.options.get("solver") != "iterative"
        and all(spec.of_feature("cuts", feature) for feature in spec.features if feature.numeric)
    )


MODELS = {
    "ndl": Definition(
        "discrimination.ndl.NDL",
        _SHARED | {"solver": optional_choice("dense", "iterative")},
        "activation",
        _need,
        _holds_out,
        interactions=True,
        complete=complete,
    ),
    "rw": Definition(
        "discrimination.rw.RescorlaWagner",
        {
            "alpha": RATE._replace(per_feature=True),
            "alphas": ALPHAS,
            "beta1": RATE,
            "beta2": RATE,
            "lambda": real(1, least=0, most=1e6),
            "order": choice("arrival", "shuffled"),
            "passes": whole(1, least=1),
            "seed": whole(0),
        }
        | _SHARED,
        "activation",
        lambda spec: Need.EXEMPLARS,
        lambda spec: False,
        interactions=True,
        complete=complete,
        slow=lambda spec: True,
    ),
}
