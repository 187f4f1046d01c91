"""Explanations in regression."""

from collections.abc import Iterator, Sequence

from exemplar_store.cli.explanations import activation
from exemplar_store.cli.explanations.parts import Json, heading
from exemplar_store.cli.terminal import fixed, table


def explanation(reasons: Json, outcomes: Sequence[str]) -> Iterator[str]:
    yield from activation.explanation(reasons, outcomes, "logit")
    if deviations := reasons.get("deviations"):
        yield from heading("Groups", "their intercepts are the same for every outcome")
        rows = ([name, fixed(deviation)] for name, deviation in deviations.items())
        yield from table(["group", "standard deviation"], rows, "<>")
