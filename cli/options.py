"""Options that several commands share."""

import sys
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import typer

from exemplar_store.core.errors import InputError

MemoryName = Annotated[str, typer.Argument(metavar="MEMORY", help="The memory's name.")]
Model = Annotated[
    str,
    typer.Option(
        metavar="SPEC",
        help="ib1, aml, ndl, rw, igtree, tribl, tribl2, ib2, gcm, majority, chance, logistic, "
        "mixed, svm, forest or mlp, with options as in ib1:k=3.",
    ),
]
Models = Annotated[
    list[str] | None, typer.Option(metavar="SPEC", help="A model. Repeat it for each.")
]
Names = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="What tables and figures call a model: one for each."),
]
AsOf = Annotated[
    int | None, typer.Option(metavar="REVISION", help="Answer as the memory was at this revision.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=VALUE", help="Only rows with this value. Repeat it to narrow down."),
]
Top = Annotated[
    str | None,
    typer.Option(metavar="N|all", help="How many outcomes to list. By default 10 of over 200."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")]
SpareColumns = Annotated[
    list[str] | None, typer.Option(metavar="COL", help="A column of the file to pass over.")
]


class Shared(NamedTuple):
    """An option that goes to the library under the same name."""

    kind: Any
    metavar: str | None
    help: str
    flag: str | None = None


Group = tuple[str, dict[str, Shared]]

LAYOUT: Group = (
    "Columns",
    {
        "outcome": Shared(str, "COL", "What is predicted. At first, the last column."),
        "label": Shared(str, "COL", "Names an exemplar, and is no feature."),
        "ignore": Shared(list[str], "COL", "Stored, but read by no model."),
        "frequency": Shared(str, "COL", "How many times each row counts."),
        "numeric": Shared(list[str], "COL", "Holds numbers."),
        "sets": Shared(list[str], "COL[:SEP]", "Holds several values, joined by _.", "--set"),
        "missing": Shared(list[str], "[COL:]TOKEN", "Stands for an empty cell."),
        "derive": Shared(list[str], "RULE", "Features from a word, as in word:suffix=5."),
        "inflect": Shared(str, "FROM:TO", "Make the outcome the change between two forms."),
        "segments": Shared(list[str], "COL:spaces", "Its words are symbols with spaces between."),
    },
)
SOURCE: Group = (
    "Columns",
    {"window": Shared(str, "IN:OUT=N", "A row for each position of two aligned sequences.")},
)
READING: Group = (
    "Reading the file",
    {
        "input_format": Shared(str, "NAME", "csv, tsv, jsonl, xlsx, arff, c4.5, am, events, ..."),
        "encoding": Shared(str, "NAME", "If it is not UTF-8."),
        "delimiter": Shared(str, "CHAR", "What separates the cells."),
        "quotes": Shared(str, "STYLE", "csv, backslash, or none where a quote is a letter."),
        "missing": LAYOUT[1]["missing"],
        "decimal": Shared(str, "MARK", "point or comma, in numbers."),
        "skip_lines": Shared(int, "N", "Lines above the header."),
        "header": Shared(bool, "", "The first row is the header, whatever it looks like."),
        "columns": Shared(str, "A,B,...", "Names for a file with no header."),
        "sheet": Shared(str, "NAME", "The sheet of a workbook."),
        "width": Shared(int, "N", "TiMBL's -l or -N."),
    },
)
PROTOCOL: Group = (
    "Splitting and scoring",
    {
        "loo": Shared(bool, "", "Leave one entry out at a time, or one --group."),
        "folds": Shared(int, "N", "Stratified folds."),
        "holdout": Shared(float, "SHARE|N", "Test once, on this many entries."),
        "fold_column": Shared(str, "COL", "Folds that a column gives."),
        "fold_file": Shared(str, "FILE", "Folds from a file with the columns row and fold."),
        "test": Shared(str, "FILE|-", "Test on other items."),
        "in_sample": Shared(bool, "", "Hold nothing out."),
        "seed": Shared(int, "N", "Deals the splits. By default 0."),
        "group": Shared(str, "COL", "Keep rows with the same value on one side."),
        "where": Shared(list[str], "COL=VALUE", "Test only these rows, but remember all."),
        "within": Shared(list[str], "COL=VALUE", "Use only these exemplars."),
        "distinct": Shared(bool, "", "One row for each combination of features and outcome."),
        "score_by": Shared(str, "UNIT", "What counts once: row (the default), type or token."),
        "merge": Shared(list[str], "OLD=NEW", "Score an outcome under another name."),
    },
)
RUNNING: Group = (
    "Running",
    {
        "jobs": Shared(int, "N", "How many splits run at once. By default, one for each core."),
        "cluster": Shared(str, "ADDRESS", "Run them on this Dask scheduler."),
    },
)
STUDY = (PROTOCOL, RUNNING, READING)


def for_library(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the shared options that were not given, and take apart those that have parts."""
    given = {name: value for name, value in options.items() if value is not None}
    if "columns" in given:
        given["columns"] = given["columns"].split(",")
    for name, default in (("sets", "_"), ("segments", "")):
        if name in given:
            parts = (text.partition(":") for text in given[name])
            given[name] = {column: rest or default for column, _, rest in parts}
    for name in given.keys() & {"where", "within"}:
        given[name] = assignments(given[name])
    if "merge" in given:
        given["merge"] = assignments(given["merge"], "OLD=NEW", "outcome")
    if given.get("test") == "-":
        given["test"] = sys.stdin.buffer
    return given


def assignments(
    texts: Iterable[str] | None, form: str = "COL=VALUE", kind: str = "column"
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Cannot read {text!r}. Write it as {form}.")
        if name in pairs:
            raise InputError(f"The {kind} {name!r} is given twice. Keep one.")
        pairs[name] = value
    return pairs


def with_names(models: list[str], names: list[str] | None) -> list[str] | dict[str, str]:
    if names and not len(models) == len(names) == len(set(names)):
        raise InputError("Give a different --name for each --model, in the same order, or none.")
    return dict(zip(names, models, strict=True)) if names else models


def suffix_of(path: str, option: str, *known: str) -> str:
    suffix = path.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in known:
        raise InputError(
            f"{option} needs a name that ends in .{' or .'.join(known)}, not {path!r}."
        )
    return suffix
