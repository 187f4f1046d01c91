"""Memory-based learning, as in TiMBL."""

from exemplar_store.models.mbl.settings import (
    DISTANCE,
    HOLDING_OUT,
    VOTING,
    WEIGHTS,
    complete,
    need,
)
from exemplar_store.models.options import (
    EXEMPLAR_WEIGHTS,
    Definition,
    Need,
    optional_choice,
    real,
    whole,
)

_NEIGHBOURS = VOTING | DISTANCE | HOLDING_OUT | {"exemplar_weights": EXEMPLAR_WEIGHTS}
_BINARY = {"binary": optional_choice("false", "true")}

MODELS = {
    "ib1": Definition("mbl.ib1.IB1", _NEIGHBOURS | _BINARY, "votes", need, complete=complete),
    "igtree": Definition(
        "mbl.trees.IGTree",
        WEIGHTS | HOLDING_OUT,
        "votes",
        # Pruning depends on the branches that an item does not match.
        lambda spec: Need.PATTERNS,
        complete=complete,
    ),
    "tribl": Definition(
        "mbl.trees.Tribl", {"q": whole(1, 1)} | _NEIGHBOURS, "votes", need, complete=complete
    ),
    "tribl2": Definition(
        "mbl.trees.Tribl2",
        # A complete match always answers alone.
        {key: option for key, option in _NEIGHBOURS.items() if key != "exact"},
        "votes",
        need,
        complete=complete,
    ),
    "ib2": Definition(
        "mbl.ib2.IB2",
        {"bootstrap": whole(1, 1)} | VOTING | DISTANCE | _BINARY,
        "votes",
        lambda spec: Need.EXEMPLARS,
        holds_out=lambda spec: False,
        complete=complete,
        slow=lambda spec: True,
    ),
    "gcm": Definition(
        "mbl.gcm.GCM",
        {"sensitivity": real(20, 0, 1e9), "r": real(1, 0.1, 10), "p": real(1, 0.1, 10)}
        | (DISTANCE | HOLDING_OUT | _BINARY),
        "votes",
        need,
        complete=complete,
    ),
}
