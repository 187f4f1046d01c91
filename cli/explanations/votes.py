"""Explanations in memory-based learning."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from exemplar_store.cli.explanations.parts import ROWS_SHOWN, Json, heading, more, name_of, number
from exemplar_store.cli.terminal import Cell, dim, fixed, marked, plural, table


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    neighbours = reasons["neighbours"]
    if "path" in reasons:
        steps = (f"{name}={neighbours[0]['values'][name]}" for name in reasons["path"])
        yield from heading("Path", " → ".join(steps) or "none: the whole memory is polled")
    yield from heading("Neighbours", _summary(reasons))
    # Plain votes would only repeat the frequencies.
    weighted = any(near["votes"] != near["frequency"] for near in neighbours)
    header = ["exemplar", "outcome", "distance", *["votes"] * weighted, "differs in"]
    # Where every exemplar votes, the rings are many and each matters little.
    shown = 3 if "further" in reasons else ROWS_SHOWN
    rows: list[list[Cell]] = []
    for _, group in groupby(neighbours, itemgetter("ring")):
        ring = list(group)
        for near in ring[:shown]:
            figures = [fixed(near["distance"], 4), *[number(near["votes"])] * weighted]
            rows.append([name_of(near), near["outcome"], *figures, _differences(near)])
        rows += more(len(ring) - shown, len(header))
    yield from table(header, rows, "<<>" + ">" * weighted)


def _summary(reasons: Json) -> str:
    summary = plural(sum(near["frequency"] for near in reasons["neighbours"]), "exemplar")
    if "stored" in reasons:
        summary += f" of the {reasons['stored']:,} that were stored"
    if reasons.get("further"):
        summary += f"; {reasons['further']:,} more vote from further away"
    return f"{summary}, after a tie was widened" if reasons["widened"] else summary


def _differences(neighbour: Json) -> Cell:
    values = (f"{name}={neighbour['values'][name]}" for name in neighbour["differs"])
    return marked(" ".join(values)) if neighbour["differs"] else dim("nothing")
