"""Explanations of the models that have only outputs to show."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import Json, heading, more
from exemplar_store.cli.terminal import Cell, table

_FEATURES_SHOWN = 25


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    yield from heading("Features", f"how much likelier each makes {outcomes[0]} than if missing")
    ranked = sorted(reasons["features"], key=lambda row: -abs(row["effect"]))
    rows: list[list[Cell]] = [
        [row["feature"], f"{row['effect']:+z.3f}", row["predicted_without"]]
        for row in ranked[:_FEATURES_SHOWN]
    ]
    rows += more(len(ranked) - _FEATURES_SHOWN, 3)
    yield from table(["feature", "effect", "predicted without it"], rows, "<><")
