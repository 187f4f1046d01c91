"""Explanations in Analogical Modeling."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import ROWS_SHOWN, Json, heading, more, name_of, number
from exemplar_store.cli.terminal import Cell, bar, dim, percent, plural, table
from exemplar_store.models.am.gangs import spelled

_LABELS_SHOWN = 3
# In characters. Where a context is longer, a gang is shown by the features in which it differs.
_CONTEXT_WIDTH = 48


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    yield from _analogical_set(reasons["analogical_set"])
    if reasons["gangs"]:
        yield from _gangs(reasons["gangs"])


def _analogical_set(exemplars: Sequence[Json]) -> Iterator[str]:
    yield from heading("Analogical set", plural(sum(e["frequency"] for e in exemplars), "exemplar"))
    rows: list[list[Cell]] = [
        [_name(e), e["outcome"], number(e["pointers"]), percent(e["share"]), bar(e["share"])]
        for e in exemplars[:ROWS_SHOWN]
    ]
    rows += more(len(exemplars) - ROWS_SHOWN, 5)
    yield from table(["exemplar", "outcome", "pointers", "share", ""], rows, "<<>>") if rows else ()


def _name(exemplar: Json) -> str:
    weight: float = exemplar.get("weight", 1)
    return name_of(exemplar) + f", weight {weight:g}" * (weight != 1)


def _gangs(gangs: Sequence[Json]) -> Iterator[str]:
    shown = gangs[:ROWS_SHOWN]
    contexts = [spelled(gang["context"]) for gang in shown]
    title, aside = "context", "with * where they differ from the item"
    if max(map(len, contexts)) > _CONTEXT_WIDTH:
        contexts = [_differences(gang["context"]) for gang in shown]
        title, aside = "differs in", f"over {len(shown[0]['context'])} features"
    yield from heading("Gangs", f"{len(gangs):,}, {aside}")
    rows: list[list[Cell]] = [
        [
            context,
            f"{gang['size']:,}",
            percent(gang["share"]),
            ", ".join(gang["outcomes"]),
            dim(", ".join([*gang["labels"][:_LABELS_SHOWN], *_rest(gang["labels"])])),
        ]
        for gang, context in zip(shown, contexts, strict=True)
    ]
    rows += more(len(gangs) - ROWS_SHOWN, 5)
    yield from table([title, "size", "share", "outcome", ""], rows, "<>>")


def _rest(labels: Sequence[str]) -> list[str]:
    return ["…"] * (len(labels) > _LABELS_SHOWN)


def _differences(context: Json) -> str:
    """As many of the mismatching features as fit, and at least one."""
    names = [name for name, value in context.items() if value is None]
    fitting = len(names)
    while fitting > 1 and len(", ".join(names[:fitting])) > _CONTEXT_WIDTH:
        fitting -= 1
    rest = f" +{len(names) - fitting}" * (fitting < len(names))
    return (", ".join(names[:fitting]) or "nothing") + rest
