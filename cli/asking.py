"""The commands that ask a model."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.options import (
    AsOf,
    MemoryName,
    Model,
    SpareColumns,
    Top,
    assignments,
    suffix_of,
)
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.predictions import footer, write_predictions
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.cli.terminal import Cell, bold, dim, fixed, line, percent, table
from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing

if TYPE_CHECKING:
    from exemplar_store.queries.evaluating import Evaluation
    from exemplar_store.queries.predictions import Predictions

Tables = Annotated[
    str | None,
    typer.Option(metavar="FOLDER", help="Write AML's distributions, analogical sets and gangs."),
]

_MATRIX_SIDE = 12
_OUTCOMES_SHOWN = 30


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
    tables: Tables = None,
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
    options |= _reasons(explain, tables, top) | {"engine": engine, "as_of": as_of, "ignore": ignore}
    asked = run.store.memory(memory)
    if input == "-" and run.output.format != Format.JSON and not tables:
        write_predictions(run.output, filter(None, asked.classify_stream(items, model, **options)))
    else:
        answers = asked.classify(items, model, **options)
        write_predictions(run.output, [_tabled(answers, tables, explain)])


def evaluate(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    predictions: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write each prediction, as .jsonl or .csv.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Write the reasons with the predictions.")
    ] = False,
    tables: Tables = None,
    top: Top = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> None:
    """Score a model, by default with leave-one-out.

    Example: exemplar evaluate german_plural --model ib1:weighting=ig --folds 10
    """
    if explain and not (
        predictions and suffix_of(predictions, "--predictions", "jsonl", "csv") == "jsonl"
    ):
        raise InputError(
            "--explain writes reasons to a file. Name one with --predictions FILE.jsonl."
        )
    with ExitStack() as stack:
        # Opened first, so that a bad name does not cost the whole run.
        if predictions:
            kind = suffix_of(predictions, "--predictions", "jsonl", "csv")
            written = Output(
                Format(kind), stack.enter_context(writing(predictions, keep=options.get("test")))
            )
        result = run.store.memory(memory).evaluate(
            model,
            as_of=as_of,
            ignore=ignore,
            **_reasons(explain, tables, top),
            **options,
        )
        answers = _tabled(result.predictions, tables, explain)
        if predictions:
            write_predictions(written, [answers])
    run.output.show(result.to_dict(), lambda: _evaluation(result))


def _reasons(explain: bool, tables: str | None, top: str | None) -> dict[str, Any]:
    """The tables are made from explanations, and list every outcome."""
    return {"explain": True, "top": top or "all"} if tables else {"explain": explain, "top": top}


def _tabled(predictions: "Predictions", folder: str | None, explain: bool) -> "Predictions":
    """Write the tables if they are asked for, and give the predictions that are to be shown."""
    if folder:
        from exemplar_store.queries.analogies import write_tables

        write_tables(predictions, folder)
    return predictions if explain else predictions.unexplained()


def _evaluation(result: "Evaluation") -> Iterator[str]:
    yield line(
        bold(f"{percent(result.accuracy)} correct"),
        f"  {result.correct:,} of {result.n:,}, {result.protocol}",
    )
    yield ""
    rest = result.accuracy_without_exact_matches
    exact = percent(result.exact_matches / result.n)
    facts = [
        ["lambda", fixed(result.lambda_), ""],
        ["tau", fixed(result.tau), ""],
        ["exact matches", exact, "" if rest is None else f"{percent(rest)} correct on the rest"],
        ["ties", f"{result.ties:,}", ""],
        ["fallbacks", f"{result.fallbacks:,}", ""],
    ]
    yield from table([], ([dim(name), value, dim(aside)] for name, value, aside in facts), "<>")
    names = list(result.outcomes)
    matrix = names if len(names) <= _MATRIX_SIDE else []

    def row(name: str) -> list[Cell]:
        scores, counts = result.outcomes[name], result.confusion[name]
        cells = (
            (bold if o == name else str)(f"{counts[o]:,}") if counts[o] else dim("·")
            for o in matrix
        )
        return [name, f"{scores.n:,}", fixed(scores.precision), fixed(scores.recall), "", *cells]

    yield ""
    header = ["observed", "n", "precision", "recall", "predicted:" if matrix else "", *matrix]
    yield from table(header, map(row, names[:_OUTCOMES_SHOWN]), "<" + ">" * len(header))
    if not matrix:
        yield line(
            dim(f"  --format json has all {len(names):,} outcomes and the confusion matrix.")
        )
    yield footer(result.revision, result.model)
