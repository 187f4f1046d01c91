"""The command that shows a model's weights."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Annotated

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Model, suffix_of
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.predictions import footer
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import Cell, bar, dim, fixed, line, plural, table
from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing
from exemplar_store.queries.weights import CueWeights, FeatureWeights, Trajectories

Weights = FeatureWeights | CueWeights | Trajectories

_CUES_SHOWN = 200
_OUTCOMES_SHOWN = 12
_STEPS_SHOWN = 20


def weights(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write them all, as .csv or .npz.")
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep rw's weights, so that it learns only what is new.")
    ] = False,
    trace: Annotated[
        list[str] | None,
        typer.Option(metavar="CUE,OUTCOME", help="Follow a weight of rw from event to event."),
    ] = None,
    as_of: AsOf = None,
) -> None:
    """Show IB1's feature weights, or the weights from cues to outcomes of ndl and rw.

    Example: exemplar weights german_plural --model ndl --output weights.csv
    """
    if save and trace:
        raise InputError("Choose one of --save and --trace.")
    kind, asked = output and suffix_of(output, "--output", "csv", "npz"), run.store.memory(memory)
    with ExitStack() as stack:
        # Opened first, so that a bad name does not cost the whole run.
        file = stack.enter_context(writing(output)) if output else None
        found: Weights = (
            asked.trace(trace, model, as_of=as_of)
            if trace
            else asked.weights(model, save=save, as_of=as_of)
        )
        if file:
            found.save(file) if kind == "npz" else _show(Output(Format.CSV, file), found)
    count = plural(found.values.size, "weight")
    said = [f"Saved {count} in the database."] * save + [f"Wrote {count} to {output}."] * bool(
        output
    )
    if not said:
        _show(run.output, found)
        return
    facts = {"revision": found.revision, "model": found.model, "output": output, "saved": save}
    run.output.show(facts, lambda: [*map(line, said), footer(found.revision, found.model)])


def _show(output: Output, found: Weights) -> None:
    origin = {"revision": found.revision, "model": found.model}
    records = (dict(zip(found.header, row, strict=True)) for row in found.rows())
    match output.format:
        case Format.CSV:
            output.csv(chain([found.header], found.rows()))
        case Format.JSONL:
            output.json_lines(records, origin)
        case Format.JSON:
            output.json(origin | {"weights": list(records)})
        case Format.TABLE:
            output.text([*_text(found), footer(found.revision, found.model)])


def _text(found: Weights) -> Iterator[str]:
    rows: Iterator[list[Cell]]
    if isinstance(found, FeatureWeights):
        top = found.values.max() or 1
        rows = ([name, fixed(weight, 6), bar(weight / top)] for name, weight in found.rows())
        yield from table(["feature", "weight", ""], rows, "<>")
    elif isinstance(found, Trajectories):
        count = len(found.values)
        steps = sorted({-(-count * part // _STEPS_SHOWN) for part in range(1, _STEPS_SHOWN + 1)})
        rows = ([f"{step:,}", *(fixed(w, 6) for w in found.values[step - 1])] for step in steps)
        pairs = list(map("{} → {}".format, found.cues, found.outcomes))
        yield from table(["step", *pairs], rows, ">" * (len(pairs) + 1))
        if len(steps) < count:
            yield line(dim(f"  These are some of {count:,} steps. --output writes them all."))
    else:
        outcomes = found.outcomes[:_OUTCOMES_SHOWN]
        values = found.values[:_CUES_SHOWN, :_OUTCOMES_SHOWN]
        rows = ([cue, *map(fixed, row)] for cue, row in zip(found.cues, values, strict=False))
        yield from table(["cue", *outcomes], rows, "<" + ">" * len(outcomes))
        if values.size < found.values.size:
            sizes = f"{len(found.cues):,} cues and {len(found.outcomes):,} outcomes"
            yield line(dim(f"  This is part of {sizes}. --output writes them all."))
