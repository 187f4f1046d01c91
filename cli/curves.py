"""The command that draws learning curves."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from exemplar_store.cli.options import AsOf, MemoryName, Models, Names, SpareColumns, with_names
from exemplar_store.cli.reporting import reported
from exemplar_store.cli.running import Run
from exemplar_store.core.errors import InputError
from exemplar_store.reports.result import Result

_SIZES = re.compile(r"([0-9]{1,18})(?::([0-9]{1,18}):([1-9][0-9]{0,17}))?")


@reported("curve", "outcomes", "weights")
def curve(
    run: Run,
    memory: MemoryName,
    model: Models = None,
    name: Names = None,
    sizes: Annotated[
        str | None,
        typer.Option(metavar="N,...", help="Training sizes: numbers, FROM:TO:STEP, or all."),
    ] = None,
    remember: Annotated[
        str | None,
        typer.Option(metavar="P,...", help="Instead of sizes, chances of remembering a token."),
    ] = None,
    arrival: Annotated[
        bool, typer.Option("--arrival", help="Predict each new entry from the rows before it.")
    ] = False,
    block: Annotated[
        int | None, typer.Option(metavar="N", help="With --arrival, learn N rows at a time.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="How often to draw the training sets.")
    ] = 1,
    as_of: AsOf = None,
    ignore: SpareColumns = None,
    **options: Any,
) -> Result:
    """Follow accuracy and feature weights as the memory grows.

    By default the model is ib1, with --holdout 0.2.

    Example: exemplar curve german_plural --model ib1:weighting=ig --model aml --figures curves
    """
    from exemplar_store.studies.curves import MOST_POINTS

    return run.store.memory(memory).curve(
        with_names(model or ["ib1"], name),
        sizes=None if sizes is None else list(islice(_sizes(sizes), MOST_POINTS + 1)),
        remember=None if remember is None else _chances(remember),
        arrival=arrival,
        block=block,
        repeats=repeats,
        as_of=as_of,
        ignore=ignore,
        **options,
    )


def _sizes(text: str) -> Iterator[int | str]:
    for part in map(str.strip, text.split(",")):
        found = _SIZES.fullmatch(part)
        if part == "all":
            yield part
        elif found and int(found[1]) <= int(found[2] or found[1]):
            yield from range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
        else:
            raise InputError(f"Cannot read {part!r}. Write --sizes as in 50,100,200:1000:200,all.")


def _chances(text: str) -> list[float]:
    try:
        return list(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"Cannot read {text!r}. Write --remember as in 0.25,0.5,1.") from None
