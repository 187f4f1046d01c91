"""The reasons for a prediction, laid out for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from exemplar_store.cli.terminal import (
    Cell,
    bar,
    bold,
    dim,
    fixed,
    line,
    marked,
    percent,
    plural,
    table,
)

Json = Mapping[str, Any]

_ROWS_SHOWN = 10
_LABELS_SHOWN = 3
_OUTCOMES_SHOWN = 5


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    if "neighbours" in reasons:
        yield from _neighbours(reasons)
    if "gangs" in reasons:
        yield from _analogical_set(reasons["analogical_set"])
        yield from _gangs(reasons["gangs"])
    if "cues" in reasons:
        yield from _cues(reasons["cues"], outcomes[:_OUTCOMES_SHOWN])


def number(score: float | str) -> str:
    """Pointers and plain votes are whole numbers."""
    if isinstance(score, str) or (score == int(score) and score < 1e15):
        return f"{int(score):,}"
    return fixed(score) if score < 1e6 else f"{score:.3e}"


def _heading(title: str, aside: str) -> list[str]:
    return ["", line(bold(title), dim(f"  {aside}"))]


def _name(exemplar: Json) -> str:
    name = exemplar["label"] or f"row {exemplar['position']}"
    return name + (f" ×{exemplar['frequency']:,}" if exemplar["frequency"] > 1 else "")


def _more(count: int, width: int) -> list[list[Cell]]:
    return [[dim(f"and {count:,} more"), *[""] * (width - 1)]] if count > 0 else []


def _neighbours(reasons: Json) -> Iterator[str]:
    neighbours = reasons["neighbours"]
    aside = plural(sum(neighbour["frequency"] for neighbour in neighbours), "exemplar")
    yield from _heading("Neighbours", aside + ", after a tie was widened" * reasons["widened"])
    rows: list[list[Cell]] = []
    for _, group in groupby(neighbours, itemgetter("ring")):
        ring = list(group)
        for near in ring[:_ROWS_SHOWN]:
            differences = " ".join(f"{name}={near['values'][name]}" for name in near["differs"])
            differs = marked(differences) if differences else dim("nothing")
            rows.append([_name(near), near["outcome"], fixed(near["distance"], 4), differs])
        rows += _more(len(ring) - _ROWS_SHOWN, 4)
    yield from table(["exemplar", "outcome", "distance", "differs in"], rows, "<<>")


def _analogical_set(exemplars: Sequence[Json]) -> Iterator[str]:
    yield from _heading(
        "Analogical set", plural(sum(e["frequency"] for e in exemplars), "exemplar")
    )
    rows: list[list[Cell]] = [
        [_name(e), e["outcome"], number(e["pointers"]), percent(e["share"]), bar(e["share"])]
        for e in exemplars[:_ROWS_SHOWN]
    ]
    rows += _more(len(exemplars) - _ROWS_SHOWN, 5)
    yield from table(["exemplar", "outcome", "pointers", "share", ""], rows, "<<>>") if rows else ()


def _gangs(gangs: Sequence[Json]) -> Iterator[str]:
    if not gangs:
        return
    yield from _heading("Gangs", f"{len(gangs):,}, with * where they differ from the item")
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
        for gang in gangs[:_ROWS_SHOWN]
    ]
    rows += _more(len(gangs) - _ROWS_SHOWN, 5)
    yield from table(["context", "size", "share", "outcome", ""], rows, "<>>")


def _cues(cues: Sequence[Json], outcomes: Sequence[str]) -> Iterator[str]:
    yield from _heading("Cues", "each one's weight toward the leading outcomes")
    ranked = sorted(cues, key=lambda cue: -abs(cue["weights"][outcomes[0]]))
    rows: list[list[Cell]] = [
        [cue["cue"], f"{cue['frequency']:,}", *(f"{cue['weights'][o]:+z.3f}" for o in outcomes)]
        for cue in ranked
    ]
    totals = (sum(cue["weights"][outcome] for cue in cues) for outcome in outcomes)
    rows.append([bold("activation"), "", *(bold(f"{total:+z.3f}") for total in totals)])
    yield from table(["cue", "frequency", *outcomes], rows, "<" + ">" * (len(outcomes) + 1))
