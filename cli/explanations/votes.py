"""Explanations in memory-based learning."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from exemplar_store.cli.explanations.parts import ROWS_SHOWN, Json, heading, more, name_of
from exemplar_store.cli.terminal import Cell, dim, fixed, marked, plural, table


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    neighbours = reasons["neighbours"]
    aside = plural(sum(neighbour["frequency"] for neighbour in neighbours), "exemplar")
    yield from heading("Neighbours", aside + ", after a tie was widened" * reasons["widened"])
    rows: list[list[Cell]] = []
    for _, group in groupby(neighbours, itemgetter("ring")):
        ring = list(group)
        for near in ring[:ROWS_SHOWN]:
            differences = " ".join(f"{name}={near['values'][name]}" for name in near["differs"])
            differs = marked(differences) if differences else dim("nothing")
            rows.append([name_of(near), near["outcome"], fixed(near["distance"], 4), differs])
        rows += more(len(ring) - ROWS_SHOWN, 4)
    yield from table(["exemplar", "outcome", "distance", "differs in"], rows, "<<>")
