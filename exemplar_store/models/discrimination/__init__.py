"""Discriminative learning: the Rescorla-Wagner rule and its equilibrium."""

from exemplar_store.models.options import Definition, Need, choice

MODELS = {
    "ndl": Definition(
        "discrimination.ndl.NDL",
        {"probabilities": choice("clip", "acts2probs")},
        "activation",
        lambda spec: Need.COUNTS if spec["probabilities"] == "clip" else Need.PATTERNS,
    ),
}
