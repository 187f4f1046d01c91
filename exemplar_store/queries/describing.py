"""What a memory holds, in brief."""

from dataclasses import dataclass

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.layout import Column, Role
from exemplar_store.store.views import View


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    role: str
    kind: str
    """`symbol`, `number` or `set`."""
    values: int | None
    """How many different values a feature or the outcome has, missing aside."""
    missing: list[str]
    separator: str | None
    """Joins the members of a set."""
    derived: bool
    """Made by a rule, so that no row gives it."""


@dataclass(frozen=True)
class Info:
    name: str
    revision: int
    time: str
    exemplars: int
    tokens: int
    """The sum of the exemplars' frequencies."""
    columns: list[ColumnInfo]
    outcomes: dict[str, int]
    rules: list[str]
    stores_cue_pairs: bool
    """False once the cue-cue table has passed its budget."""


def counted(access: Access, view: View) -> Evidence:
    """Evidence with the counts of the view's revision, from the tables if they have them."""
    cache = access.cache(view)
    return cache.sql(view) if view.head.is_latest else cache.snapshot(view)


def describe(access: Access, as_of: int | None) -> Info:
    with access.reading(as_of) as view:
        evidence, head = counted(access, view), view.head
    layout, revision, vocabulary = head.layout, head.revision, evidence.vocabulary
    frequency = evidence.counts.frequency[evidence.outcomes]
    order = np.argsort(-frequency, kind="stable")

    def column_info(column: Column) -> ColumnInfo:
        kind = "set" if column.separator else "number" if column.numeric else "symbol"
        values = None
        if column.role in (Role.FEATURE, Role.OUTCOME):
            values = sum(map(bool, vocabulary.names(evidence.held(column))))
        role, missing = column.role.value, list(column.missing)
        return ColumnInfo(
            column.name, role, kind, values, missing, column.separator, column.derived
        )

    rules = [f"--derive {rule}" for rule in layout.derive]
    rules += [f"--inflect {':'.join(layout.inflect)}"] * bool(layout.inflect)
    rules += [f"--window {layout.window}"] * bool(layout.window)
    rules += [f"--segments {c.name}:{c.segments}" for c in layout.columns if c.segments]
    rules += [f"--key {c.name}" for c in layout.columns if c.key]
    rules += [f"--set {c.name}:{c.separator}" for c in layout.given if c.separator]
    return Info(
        name=head.name,
        revision=revision.revision,
        time=revision.time,
        exemplars=revision.exemplars,
        tokens=revision.tokens,
        columns=list(map(column_info, layout.columns)),
        outcomes=dict(
            zip(vocabulary.names(evidence.outcomes[order]), frequency[order].tolist(), strict=True)
        ),
        rules=rules,
        stores_cue_pairs=head.cue_pairs is not None,
    )
