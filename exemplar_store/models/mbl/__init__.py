"""Memory-based learning, as in TiMBL."""

from exemplar_store.models.options import Definition, Need, choice, whole

MODELS = {
    "ib1": Definition(
        "mbl.ib1.IB1",
        {
            "k": whole(1, 1, 1_000_000),
            "weighting": choice("gr", "ig", "chi2", "sv", "none"),
            "metric": choice("overlap"),
            "decay": choice("none"),
        },
        "votes",
        lambda spec: Need.MASKS,
    ),
}
