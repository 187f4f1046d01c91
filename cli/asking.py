"""The command that asks a model about items."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.options import (
    AsOf,
    MemoryName,
    Model,
    SpareColumns,
    Top,
    assignments,
)
from exemplar_store.cli.output import Format
from exemplar_store.cli.predictions import write_predictions
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.core.errors import InputError

if TYPE_CHECKING:
    from exemplar_store.queries.predictions import Predictions

Analogies = Annotated[
    str | None,
    typer.Option(metavar="FOLDER", help="Write AML's distributions, analogical sets and gangs."),
]


def classify(
    run: Run,
    memory: MemoryName,
    values: Annotated[
        list[str] | None, typer.Argument(metavar="[COL=VALUE]...", help="One item's features.")
    ] = None,
    input: Annotated[
        str | None,
        typer.Option(metavar="FILE|-", help="Many items. A pipe is answered as it runs."),
    ] = None,
    model: Model = "ib1",
    explain: Annotated[bool, typer.Option("--explain", help="Show the reasons.")] = False,
    engine: Annotated[
        str, typer.Option(metavar="auto|sql|snapshot", help="Where the evidence comes from.")
    ] = "auto",
    analogies: Analogies = None,
    top: Top = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> None:
    """Predict the outcome of an item, or of a file of items.

    Example: exemplar classify german_nouns singular=Blauskung gender=F --explain
    """
    if bool(values) == (input is not None):
        raise InputError("Give either one item, as COL=VALUE ..., or a file of items with --input.")
    if explain and run.output.format == Format.CSV:
        raise InputError("CSV has no place for an explanation. Use --format json or jsonl.")
    items = [assignments(values)] if input is None else rows_from(input)
    options |= reasons(explain, analogies, top) | {
        "engine": engine,
        "as_of": as_of,
        "ignore": ignore,
    }
    asked = run.store.memory(memory)
    if input == "-" and run.output.format != Format.JSON and not analogies:
        write_predictions(run.output, filter(None, asked.classify_stream(items, model, **options)))
    else:
        answers = asked.classify(items, model, **options)
        write_predictions(run.output, [tabled(answers, analogies, explain)])


def reasons(explain: bool, analogies: str | None, top: str | None) -> dict[str, Any]:
    """AML's tables are made from explanations, and list every outcome."""
    return {"explain": True, "top": top or "all"} if analogies else {"explain": explain, "top": top}


def tabled(predictions: "Predictions", folder: str | None, explain: bool) -> "Predictions":
    """Write AML's tables if they are asked for, and give the predictions that are to be shown."""
    if folder:
        from exemplar_store.queries.analogies import write_tables

        write_tables(predictions, folder)
    return predictions if explain else predictions.unexplained()
