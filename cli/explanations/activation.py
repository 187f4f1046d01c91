"""Explanations in discriminative learning."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import Json, heading
from exemplar_store.cli.terminal import Cell, bold, table

_OUTCOMES_SHOWN = 5


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    cues, outcomes = reasons["cues"], outcomes[:_OUTCOMES_SHOWN]
    yield from heading("Cues", "each one's weight toward the leading outcomes")
    ranked = sorted(cues, key=lambda cue: -abs(cue["weights"][outcomes[0]]))
    rows: list[list[Cell]] = [
        [cue["cue"], f"{cue['frequency']:,}", *(f"{cue['weights'][o]:+z.3f}" for o in outcomes)]
        for cue in ranked
    ]
    totals = (sum(cue["weights"][outcome] for cue in cues) for outcome in outcomes)
    rows.append([bold("activation"), "", *(bold(f"{total:+z.3f}") for total in totals)])
    yield from table(["cue", "frequency", *outcomes], rows, "<" + ">" * (len(outcomes) + 1))
