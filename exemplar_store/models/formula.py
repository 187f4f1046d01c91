"""The formulas of `features=`."""

import re
from collections.abc import Iterator

from exemplar_store.core.batch import folded
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.models.options import quoted, unquoted

Term = tuple[Column, ...]
"""One feature, or several whose values combine."""

_TERM = re.compile(r"\s*([+-]?)\s*(`(?:[^`]|``)+`|[^`+-]+)\s*")


def parse_formula(formula: str, layout: Layout, interactions: bool) -> tuple[Term, ...]:
    """Read `a+b` or `.-c`. The features come in the memory's order, however they were listed."""
    chosen: set[Column] = set()
    for sign, name in _signed(formula):
        named = set(layout.features) if name == "." else {feature_named(name, layout)}
        chosen = chosen - named if sign == "-" else chosen | named
    if not chosen:
        raise ModelError(f"The formula {formula!r} leaves no feature. Write it as a+b or .-c.")
    return tuple((feature,) for feature in layout.features if feature in chosen)


def spell_formula(terms: tuple[Term, ...]) -> str:
    return "+".join(":".join(quoted(feature.name) for feature in term) for term in terms)


def feature_named(text: str, layout: Layout) -> Column:
    column = layout.by_name.get(folded(unquoted(text)))
    if column is None:
        raise ModelError(unknown("feature", text, (quoted(f.name) for f in layout.features)))
    if column.role != Role.FEATURE:
        raise ModelError(
            f"The column {column.name!r} has the role '{column.role}', so no model reads it as a "
            "feature. Leave it out, or change its role with `exemplar alter`."
        )
    return column


def _signed(formula: str) -> Iterator[tuple[str, str]]:
    end = 0
    while end < len(formula):
        term = _TERM.match(formula, end)
        if term is None or (end and not term[1]):
            raise ModelError(
                f"Cannot read the formula {formula!r}. Write it as a+b or .-c, with backticks "
                "around a name that holds +, - or a comma."
            )
        yield term[1], term[2].strip()
        end = term.end()
