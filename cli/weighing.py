"""The command that shows a model's weights."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Model, suffix_of
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.predictions import footer
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import Cell, bar, dim, fixed, line, plural, table
from exemplar_store.core.files import writing

if TYPE_CHECKING:
    from exemplar_store.queries.weights import CueWeights, FeatureWeights

_CUES_SHOWN = 200
_OUTCOMES_SHOWN = 12


def weights(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write them all, as .csv or .npz.")
    ] = None,
    as_of: AsOf = None,
) -> None:
    """Show IB1's feature weights, or NDL's weights from cues to outcomes.

    Example: exemplar weights german_plural --model ndl --output weights.csv
    """
    kind = output and suffix_of(output, "--output", "csv", "npz")
    found = run.store.memory(memory).weights(model, as_of=as_of)
    origin = {"revision": found.revision, "model": found.model}
    rows = chain([found.header], found.rows())
    records = (dict(zip(found.header, row, strict=True)) for row in found.rows())
    if output:
        with writing(output) as file:
            found.save(file) if kind == "npz" else Output(Format.CSV, file).csv(rows)
        said = line(f"Wrote {plural(found.values.size, 'weight')} to {output}.")
        run.output.show(origin | {"output": output}, lambda: [said, footer(*origin.values())])  # type: ignore[arg-type]
    elif run.output.format == Format.CSV:
        run.output.csv(rows)
    elif run.output.format == Format.JSONL:
        run.output.json_lines(records, origin)
    elif run.output.format == Format.JSON:
        run.output.json(origin | {"weights": list(records)})
    else:
        run.output.text([*_weights(found), footer(found.revision, found.model)])


def _weights(found: "FeatureWeights | CueWeights") -> Iterator[str]:
    from exemplar_store.queries.weights import FeatureWeights

    if isinstance(found, FeatureWeights):
        top = found.values.max() or 1
        rows: Iterator[list[Cell]] = ([f, fixed(w, 6), bar(w / top)] for f, w in found.rows())
        yield from table(["feature", "weight", ""], rows, "<>")
        return
    outcomes, values = (
        found.outcomes[:_OUTCOMES_SHOWN],
        found.values[:_CUES_SHOWN, :_OUTCOMES_SHOWN],
    )
    rows = ([cue, *map(fixed, row)] for cue, row in zip(found.cues, values, strict=False))
    yield from table(["cue", *outcomes], rows, "<" + ">" * len(outcomes))
    if values.size < found.values.size:
        sizes = f"{len(found.cues):,} cues and {len(found.outcomes):,} outcomes"
        yield line(dim(f"  This is part of {sizes}. --output writes them all."))
