"""The command that shows a model's weights."""

from contextlib import ExitStack
from typing import Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName, suffix_of
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.reporting import Wanted, origin, show, with_wanted
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import line, plural
from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing
from exemplar_store.reports.weights import CueWeights, Weights


@with_wanted("weights", "correlations", "matrix", "some_steps")
def weights(
    run: Run,
    memory: MemoryName,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="ib1 (the default), ndl, rw, logistic or mixed. Repeat it to compare them.",
        ),
    ] = None,
    feature: Annotated[
        str | None, typer.Option(metavar="COL", help="Only the cues of this feature.")
    ] = None,
    matrix: Annotated[
        str | None,
        typer.Option(metavar="M|N|C|O|W", help="A matrix of ndl's equations, MW = N and CW = O."),
    ] = None,
    trace: Annotated[
        list[str] | None,
        typer.Option(metavar="CUE,OUTCOME", help="Follow a weight of rw from event to event."),
    ] = None,
    output: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write them all, as .csv or .npz.")
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep rw's weights, so that it learns only what is new.")
    ] = False,
    as_of: AsOf = None,
    *,
    wanted: Wanted,
) -> None:
    """Show IB1's feature weights, or the weights from cues to outcomes of ndl, rw and logistic.

    Example: exemplar weights german_plural --model ib1:weighting=ig --model ib1:weighting=gr
    """
    first, *others = model or ["rw" if trace else "ndl" if matrix or feature else "ib1"]
    kind = output and suffix_of(output, "--output", "csv", "npz")
    if save + bool(trace) + (matrix is not None) + bool(others) > 1:
        raise InputError("Choose one of --save, --trace, --matrix and a second --model.")
    if feature is not None and (save or trace):
        raise InputError("--feature does not go with --save or --trace. Leave it out.")
    if others and kind == "npz":
        raise InputError("An .npz file holds one model's weights. Write .csv, or name one model.")
    asked = run.store.memory(memory)

    def weighed(spec: str, as_of: int | None) -> Weights:
        if trace:
            return asked.trace(trace, spec, as_of=as_of)
        more: dict[str, Any] = {} if matrix is None else {"matrix": matrix}
        found = asked.weights(spec, save=save, as_of=as_of, **more)
        if feature is None:
            return found
        if not isinstance(found, CueWeights):
            raise InputError("--feature chooses among cues. Use --model ndl, rw or logistic.")
        return found.of(feature)

    with ExitStack() as stack:
        # Opened first, so that a bad name does not cost the whole run.
        file = stack.enter_context(writing(output)) if output else None
        found = weighed(first, as_of)
        rest = [weighed(other, found.revision) for other in others]
        result = found.beside(*rest) if rest else found
        if file:
            found.save(file) if kind == "npz" else show(Output(Format.CSV, file), result)
    wanted.write(result)
    if wanted.table is not None or not (save or output):
        show(run.output, result, wanted.table)
        return
    count = plural(len(result.table().rows), "weight" if matrix is None else "number")
    said = [f"Saved {count} in the database."] if save else []
    said += [f"Wrote {count} to {output}."] if output else []
    named = {"models": [each.model for each in (found, *rest)]} if rest else {"model": found.model}
    facts = {"revision": found.revision, **named, "output": output, "saved": save}
    run.output.show(facts, lambda: [*map(line, said), "", *origin(result)])
