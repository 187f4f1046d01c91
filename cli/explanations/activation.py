"""Explanations in discriminative learning."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import Json, heading
from exemplar_store.cli.terminal import Cell, bold, dim, table

_CUES_SHOWN = 25
_OUTCOMES_SHOWN = 5


def explanation(reasons: Json, outcomes: Sequence[str], total: str = "activation") -> Iterator[str]:
    if not (cues := reasons["cues"]):
        yield from heading("Cues", "none that the memory holds")
        return
    outcomes = [outcome for outcome in outcomes if outcome in cues[0]["weights"]][:_OUTCOMES_SHOWN]

    def sums(some: Sequence[Json]) -> list[str]:
        return [f"{sum(cue['weights'][outcome] for cue in some):+z.3f}" for outcome in outcomes]

    yield from heading("Cues", "each one's weight toward the leading outcomes")
    ranked = sorted(cues, key=lambda cue: -abs(cue["weights"][outcomes[0]]))
    rows: list[list[Cell]] = [
        [cue["cue"], f"{cue['frequency']:,}", *sums([cue])] for cue in ranked[:_CUES_SHOWN]
    ]
    if rest := ranked[_CUES_SHOWN:]:
        rows.append([dim(f"and {len(rest):,} more"), "", *map(dim, sums(rest))])
    rows.append([bold(total), "", *map(bold, sums(cues))])
    yield from table(["cue", "frequency", *outcomes], rows, "<" + ">" * (len(outcomes) + 1))
