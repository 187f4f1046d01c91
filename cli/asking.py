"""The commands that ask a model."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Model, SpareColumns, assignments
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.predictions import footer, write_predictions
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.cli.terminal import Cell, bar, bold, dim, fixed, line, percent, plural, table
from exemplar_store.core.errors import InputError
from exemplar_store.core.files import writing

if TYPE_CHECKING:
    from exemplar_store.queries.evaluating import Evaluation
    from exemplar_store.queries.weights import CueWeights, FeatureWeights

_MATRIX_SIDE = 12
_CUES_SHOWN = 200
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
    options |= {"explain": explain, "engine": engine, "as_of": as_of, "ignore": ignore}
    asked = run.store.memory(memory)
    if input == "-" and run.output.format != Format.JSON:
        write_predictions(run.output, filter(None, asked.classify_stream(items, model, **options)))
    else:
        write_predictions(run.output, [asked.classify(items, model, **options)])


def evaluate(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    loo: Annotated[bool, typer.Option("--loo", help="Leave one entry out at a time.")] = False,
    folds: Annotated[int | None, typer.Option(metavar="N", help="Stratified folds.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Deals the folds.")] = 0,
    test: Annotated[str | None, typer.Option(metavar="FILE|-", help="Other items.")] = None,
    in_sample: Annotated[bool, typer.Option("--in-sample", help="Hold nothing out.")] = False,
    predictions: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write each prediction, as .jsonl or .csv.")
    ] = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> None:
    """Score a model, by default with leave-one-out.

    Example: exemplar evaluate german_plural --model ib1:weighting=ig --folds 10
    """
    if loo and (folds is not None or test is not None or in_sample):
        raise InputError("Choose one of --loo, --folds, --test and --in-sample.")
    with ExitStack() as stack:
        # Opened first, so that a bad name does not cost the whole run.
        if predictions:
            kind = _suffix(predictions, "--predictions", "jsonl", "csv")
            written = Output(Format(kind), stack.enter_context(writing(predictions, keep=test)))
        result = run.store.memory(memory).evaluate(
            model,
            folds=folds,
            seed=seed,
            test=None if test is None else rows_from(test),
            in_sample=in_sample,
            as_of=as_of,
            ignore=ignore,
            **options,
        )
        if predictions:
            write_predictions(written, [result.predictions])
    run.output.show(result.to_dict(), lambda: _evaluation(result))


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
    kind = output and _suffix(output, "--output", "csv", "npz")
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


def _suffix(path: str, option: str, *known: str) -> str:
    suffix = path.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in known:
        raise InputError(
            f"{option} needs a name that ends in .{' or .'.join(known)}, not {path!r}."
        )
    return suffix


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


def _weights(found: "FeatureWeights | CueWeights") -> Iterator[str]:
    from exemplar_store.queries.weights import FeatureWeights

    if isinstance(found, FeatureWeights):
        top = found.values.max() or 1
        rows: Iterator[list[Cell]] = ([f, fixed(w, 6), bar(w / top)] for f, w in found.rows())
        yield from table(["feature", "weight", ""], rows, "<>")
        return
    outcomes, values = found.outcomes[:_MATRIX_SIDE], found.values[:_CUES_SHOWN, :_MATRIX_SIDE]
    rows = ([cue, *map(fixed, row)] for cue, row in zip(found.cues, values, strict=False))
    yield from table(["cue", *outcomes], rows, "<" + ">" * len(outcomes))
    if values.size < found.values.size:
        sizes = f"{len(found.cues):,} cues and {len(found.outcomes):,} outcomes"
        yield line(dim(f"  This is part of {sizes}. --output writes them all."))
