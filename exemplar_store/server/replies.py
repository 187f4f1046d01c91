"""The shapes of replies, for the OpenAPI description. No reply is built from them."""

from dataclasses import fields, is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, create_model

from exemplar_store.core.history import Revision
from exemplar_store.core.roles import Roles
from exemplar_store.intake.receipts import Receipt
from exemplar_store.queries import predictions
from exemplar_store.queries.describing import Info


def shape(result: Any, title: str = "", /, **changes: Any) -> type[BaseModel]:
    """A result as `to_dict` gives it. A change is a type and a default, or None to drop a field."""
    hints = get_type_hints(result)
    names = getattr(result, "_fields", None) or [
        field.name for field in fields(result) if field.metadata.get("json", True)
    ]
    own = {name.rstrip("_"): (_plain(hints[name]), ...) for name in names if name not in changes}
    kept: dict[str, Any] = {name: kind for name, kind in (own | changes).items() if kind}
    return create_model(title or result.__name__, **kept)


@cache
def _plain(hint: Any) -> Any:
    """Pydantic would describe a named tuple as an array."""
    if is_dataclass(hint) or hasattr(hint, "_fields"):
        return shape(hint)
    if not (parts := tuple(map(_plain, get_args(hint)))):
        return hint
    return reduce(or_, parts) if get_origin(hint) in (Union, UnionType) else get_origin(hint)[parts]


class Fault(BaseModel):
    type: str
    message: str


class Failure(BaseModel):
    error: Fault


class Memories(BaseModel):
    memories: list[Info]
    writable: bool
    """Whether this request's token may write."""


class Dropped(BaseModel):
    dropped: str


class Log(BaseModel):
    name: str
    revisions: list[Revision]


class Checked(BaseModel):
    name: str
    ok: bool
    differences: list[str]


class BadRow(BaseModel):
    line: int
    reason: str
    text: str


class Previewed(BaseModel):
    columns: list[str]
    rows: list[dict[str, str]]
    roles: Roles
    """What the format itself says about the columns."""
    sampled: int
    distinct: dict[str, int]
    """How many different values each column has among the rows sampled."""
    rejected: list[BadRow]


class Origin(BaseModel):
    revision: int
    model: str


class Details(BaseModel):
    score_kind: str
    outcomes: list[str]
    lists_all_outcomes: bool
    has_forms: bool
    top_chosen: bool


Ingested = shape(Receipt, "Ingested", rejected=(list[BadRow], []))
Prediction = shape(
    predictions.Prediction,
    **{name: (kind, None) for name, kind in get_type_hints(predictions.Prediction).items()}
    | {
        "revision": None,
        "model": None,
        "predicted": (str, ...),
        "probabilities": (dict[str, float], ...),
        "scores": (dict[str, float | str], ...),
    },
)


class Classified(Origin):
    predictions: list[Prediction]  # type: ignore[valid-type]
    details: Details | None = None


class Scored(Origin):
    rows: list[dict[str, Any]]
    columns: list[str]
    names: dict[str, str]
    """The name under which each added field goes."""
    most_outcomes: int


class Weights(Origin):
    weights: list[dict[str, str | float]]
