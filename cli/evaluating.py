"""The command that scores one model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from exemplar_store.cli.asking import Analogies, reasons, tabled
from exemplar_store.cli.options import AsOf, MemoryName, Model, SpareColumns, Top, suffix_of
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.predictions import footer, write_predictions
from exemplar_store.cli.reporting import Wanted, show, with_wanted
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import Cell, bold, dim, fixed, line, percent, table
from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing
from exemplar_store.queries.evaluating import Evaluation

PredictionsFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write each prediction, as .jsonl or .csv.")
]

TABLES = ("results", "accuracy", "merged", "folds", "recall", "outcomes", "gains", "statistics")
"""Those that any number of evaluations have."""

_MATRIX_SIDE = 12
_OUTCOMES_SHOWN = 30


@with_wanted(*TABLES, "confusion")
def evaluate(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    likelihood: Annotated[
        bool, typer.Option("--likelihood", help="Score the probabilities too.")
    ] = False,
    predictions: PredictionsFile = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Write the reasons with the predictions.")
    ] = False,
    analogies: Analogies = None,
    top: Top = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    *,
    wanted: Wanted,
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
    with predictions_to(predictions, options) as written:
        result = run.store.memory(memory).evaluate(
            model,
            likelihood=likelihood or wanted != Wanted(),
            predictions=bool(written or analogies),
            as_of=as_of,
            ignore=ignore,
            **reasons(explain, analogies, top),
            **options,
        )
        if written or analogies:
            answers = tabled(result.predictions, analogies, explain)
            if written:
                write_predictions(written, [answers])
    wanted.write(result)
    if wanted.table is None and run.output.format != Format.CSV:
        run.output.show(result.to_dict(), lambda: _evaluation(result))
    else:
        show(run.output, result, wanted.table)


@contextmanager
def predictions_to(path: str | None, options: dict[str, Any]) -> Iterator[Output | None]:
    """Opened before the study runs, so that a bad name does not cost the whole run."""
    if path is None:
        yield None
        return
    kind = Format(suffix_of(path, "--predictions", "jsonl", "csv"))
    read = options.get("test") or options.get("fold_file")
    with writing(path, keep=read if isinstance(read, str) else None) as file:
        yield Output(kind, file)


def _evaluation(result: Evaluation) -> Iterator[str]:
    yield line(
        bold(f"{percent(result.accuracy)} correct"),
        f"  {result.correct:,} of {result.n:,}, {result.protocol}",
    )
    yield ""
    low, high = result.interval
    rest = result.accuracy_without_exact_matches
    exact = percent(result.exact_matches / result.n)
    facts = [
        ["95% interval", percent(low), f"to {percent(high)}"],
        ["lambda", fixed(result.lambda_), ""],
        ["tau", fixed(result.tau), ""],
        ["exact matches", exact, "" if rest is None else f"{percent(rest)} correct on the rest"],
        ["ties", f"{result.ties:,}", ""],
        ["fallbacks", f"{result.fallbacks:,}", ""],
    ]
    if fit := result.likelihood:
        zeros = f"{fit.zeros:,} with probability 0" * bool(fit.zeros)
        facts.append(["log-likelihood", f"{fit.log_likelihood:z,.1f}", zeros])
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
    if more := ["folds"] * bool(result.folds) + ["merged"] * bool(result.unmerged):
        yield line(dim(f"  More with --table: {', '.join(more)}"))
    yield footer(result.revision, result.model)
