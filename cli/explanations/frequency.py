"""Explanations of the baselines."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations.parts import Json, heading


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    drawn = reasons["selection"] == "random"
    rule = "a guess by the outcomes' frequencies" if drawn else "the commonest outcome"
    yield from heading("Baseline", f"{rule}, whatever the features say")
