"""Explanations in Analogical Modeling."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import ROWS_SHOWN, Json, heading, more, name_of, number
from exemplar_store.cli.terminal import Cell, bar, dim, percent, plural, table

_LABELS_SHOWN = 3


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    yield from _analogical_set(reasons["analogical_set"])
    yield from _gangs(reasons["gangs"])


def _analogical_set(exemplars: Sequence[Json]) -> Iterator[str]:
    yield from heading("Analogical set", plural(sum(e["frequency"] for e in exemplars), "exemplar"))
    rows: list[list[Cell]] = [
        [name_of(e), e["outcome"], number(e["pointers"]), percent(e["share"]), bar(e["share"])]
        for e in exemplars[:ROWS_SHOWN]
    ]
    rows += more(len(exemplars) - ROWS_SHOWN, 5)
    yield from table(["exemplar", "outcome", "pointers", "share", ""], rows, "<<>>") if rows else ()


def _gangs(gangs: Sequence[Json]) -> Iterator[str]:
    if not gangs:
        return
    yield from heading("Gangs", f"{len(gangs):,}, with * where they differ from the item")
    rows: list[list[Cell]] = [
        [
            " ".join("*" if value is None else value or "∅" for value in gang["context"].values()),
            f"{gang['size']:,}",
            percent(gang["share"]),
            ", ".join(gang["outcomes"]),
            dim(
                ", ".join(
                    gang["labels"][:_LABELS_SHOWN] + ["…"] * (len(gang["labels"]) > _LABELS_SHOWN)
                )
            ),
        ]
        for gang in gangs[:ROWS_SHOWN]
    ]
    rows += more(len(gangs) - ROWS_SHOWN, 5)
    yield from table(["context", "size", "share", "outcome", ""], rows, "<>>")
