"""Skousen's Analogical Modeling."""

from exemplar_store.models.options import Definition, Need, choice

MODELS = {
    "aml": Definition(
        "am.aml.AML",
        {
            "counting": choice("quadratic", "linear"),
            "given": choice("include", "exclude"),
            "nulls": choice("value", "exclude", "match", "mismatch"),
            "selection": choice("plurality"),
        },
        "pointers",
        lambda spec: Need.MASKS,
    ),
}
