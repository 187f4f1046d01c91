"""The command that scores rows by their own outcomes."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from exemplar_store.cli.explanations.parts import number
from exemplar_store.cli.options import AsOf, MemoryName, Model
from exemplar_store.cli.output import Format
from exemplar_store.cli.predictions import footer
from exemplar_store.cli.running import Run, rows_from
from exemplar_store.cli.terminal import table

if TYPE_CHECKING:
    pass


def score(
    run: Run,
    memory: MemoryName,
    input: Annotated[str, typer.Option(metavar="FILE|-", help="Rows with their outcomes.")],
    model: Model = "ib1",
    as_of: AsOf = None,
    **options: Any,
) -> None:
    """Give each row back with the score, probability and rank of its own outcomes.

    Example: exemplar score words --input reaction_times.csv --model ndl --format csv
    """
    scored = run.store.memory(memory).score(rows_from(input), model, as_of=as_of, **options)
    origin = {scored.names["revision"]: scored.revision, scored.names["model"]: scored.model}
    match run.output.format:
        case Format.JSON:
            run.output.json({"revision": scored.revision, "model": scored.model, "rows": [*scored]})
        case Format.JSONL:
            run.output.json_lines(scored, origin)
        case Format.CSV:
            rows = enumerate(scored.rows())
            run.output.csv([*row, *(origin.values() if place else origin)] for place, row in rows)
        case Format.TABLE:
            header, *cells = scored.rows()
            shown = ([_shown(cell) for cell in row] for row in cells)
            run.output.text([*table(header, shown), footer(scored.revision, scored.model)])


def _shown(cell: str | float | None) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else number(cell)
