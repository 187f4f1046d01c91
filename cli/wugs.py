"""The command that relates probabilities to people's ratings."""

from typing import Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Models, Names, with_names
from exemplar_store.cli.reporting import reported
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.reports.result import Result


@reported("correlations", "candidates")
def wug(
    run: Run,
    memory: MemoryName,
    input: Annotated[
        str, typer.Option(metavar="FILE|-", help="A row for each rating of a candidate.")
    ],
    model: Models = None,
    name: Names = None,
    rating: Annotated[str, typer.Option(metavar="COL", help="Holds the ratings.")] = "rating",
    candidate: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Holds what was rated. By default named as the memory's."),
    ] = None,
    item: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Names the item. By default its word or label."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COL", help="Also correlate within each of its values.")
    ] = None,
    as_of: AsOf = None,
    **options: Any,
) -> Result:
    """Correlate people's ratings of candidate forms with the models' probabilities.

    Example: exemplar wug german_nouns --input ratings.csv --model ib1:k=7 --model aml --by kind
    """
    return run.store.memory(memory).wug(
        rows_from(input),
        with_names(model or ["ib1"], name),
        rating=rating,
        candidate=candidate,
        item=item,
        by=by,
        as_of=as_of,
        **options,
    )
