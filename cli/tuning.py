"""The commands that try a model's options and weigh its features."""

import re
from typing import Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Model, SpareColumns, assignments
from exemplar_store.cli.reporting import reported
from exemplar_store.cli.running import Run
from exemplar_store.reports.result import Result

# A comma between backticks belongs to a column's name.
_VALUE = re.compile(r"(?:`[^`]*`|[^,])+")


@reported("grid", "folds", "accuracy")
def tune(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,...", help="An option and its values. Repeat it for more."),
    ] = None,
    inner: Annotated[
        str, typer.Option(metavar="N|loo", help="The folds by which each training set chooses.")
    ] = "5",
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> Result:
    """Choose a model's options, and score the choice on other items, by default with --folds 5.

    Example: exemplar tune german_plural --grid k=1,3,5 --grid metric=overlap,mvdm
    """
    values = assignments(grid, "KEY=A,B,...", "option")
    return run.store.memory(memory).tune(
        model,
        {key: _VALUE.findall(text) for key, text in values.items()},
        inner=int(inner) if re.fullmatch("[0-9]{1,18}", inner) else inner,
        as_of=as_of,
        ignore=ignore,
        **options,
    )


@reported("importance")
def importance(
    run: Run,
    memory: MemoryName,
    model: Model = "ib1",
    permute: Annotated[
        bool, typer.Option("--permute", help="Shuffle each feature among the test items instead.")
    ] = False,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="How often to permute. By default 5.")
    ] = None,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> Result:
    """Show the accuracy that a model loses without each feature, by default with --folds 10.

    Example: exemplar importance german_plural --model aml --permute
    """
    return run.store.memory(memory).importance(
        model, permute=permute, repeats=repeats, as_of=as_of, ignore=ignore, **options
    )
