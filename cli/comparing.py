"""The command that scores several models on the same splits."""

from collections.abc import Iterator
from typing import Any

from exemplar_store.cli.evaluating import TABLES, PredictionsFile, predictions_to
from exemplar_store.cli.options import (
    AsOf,
    MemoryName,
    Models,
    Names,
    SpareColumns,
    Top,
    with_names,
)
from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.reporting import reported
from exemplar_store.cli.running import Run
from exemplar_store.studies.comparison import Comparison


@reported(
    *TABLES, "agreement", "mcnemar", "pairs", "correlations", "items", "confusion_1", "confusion"
)
def compare(
    run: Run,
    memory: MemoryName,
    model: Models = None,
    name: Names = None,
    predictions: PredictionsFile = None,
    top: Top = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> Comparison:
    """Score several models on the same splits, and relate their errors.

    By default these are ib1, aml and ndl, by leave-one-out.

    A spec that ends in @loo or @in-sample is tested that way.

    Example: exemplar compare german_plural --model ib1 --model aml --folds 10 --report study.html
    """
    models = with_names(model or ["ib1", "aml", "ndl"], name)
    with predictions_to(predictions, options) as written:
        result = run.store.memory(memory).compare(
            models, predictions=bool(written), top=top, as_of=as_of, ignore=ignore, **options
        )
        if written:
            _write(written, result)
    return result


def _write(output: Output, result: Comparison) -> None:
    """One model after another."""
    parts = [(each, each.predictions) for each in result.results]
    if output.format == Format.JSONL:
        for each, predictions in parts:
            origin = {key: getattr(each, key) for key in ("name", "revision", "model", "protocol")}
            output.json_lines(predictions.records(), origin)
        return
    names = ["label", "observed", "predicted"] + ["observed_form", "form"] * parts[0][1].has_forms

    def rows() -> Iterator[list[Any]]:
        yield ["item", "name", *names, "probability", "revision", "model", "protocol"]
        for each, predictions in parts:
            for item, record in enumerate(predictions.records(), 1):
                share = record["probabilities"][record["predicted"]]
                origin = (each.revision, each.model, each.protocol)
                yield [item, each.name, *map(record.get, names), share, *origin]

    output.csv(rows())
