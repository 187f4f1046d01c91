"""What every study's command does with its result: print it, and write its files."""

import inspect
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial, wraps
from itertools import accumulate, chain
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from exemplar_store.cli.output import Format, Output
from exemplar_store.cli.running import Run
from exemplar_store.cli.terminal import Cell, bar, bold, dim, line, plural, table, tell
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.files import check_replaceable
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Shown, Table

Command = Callable[..., None]

_ROWS_SHOWN, _COLUMNS_SHOWN = 40, 14
_FEWEST_COLUMNS = 5
_FILES = ("input", "test", "fold_file")


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Tables and figures")


@dataclass(frozen=True)
class Wanted:
    """The options that say what to make of a result. Bad ones are refused before the study runs."""

    report: Annotated[str | None, _option("FILE.html", "Write one page with everything.")] = None
    figures: Annotated[str | None, _option("FOLDER", "Write each figure.")] = None
    figure_format: Annotated[str | None, _option("png,svg,pdf", "By default png.")] = None
    tables: Annotated[str | None, _option("FOLDER", "Write each table as CSV and LaTeX.")] = None
    table: Annotated[str | None, _option("NAME", "Print only this table, in full.")] = None

    def __post_init__(self) -> None:
        if self.figure_format is not None and self.figures is None:
            raise InputError("--figure-format is for --figures. Name a folder with that.")
        if self.report is not None or self.figures is not None:
            from exemplar_store.reports.figures import check_drawable

            check_drawable(self.formats)
        if self.report is not None:
            if not self.report.lower().endswith((".html", ".htm")):
                raise InputError(f"--report needs a name that ends in .html, not {self.report!r}.")
            if Path(self.report).is_dir():
                raise InputError(f"{self.report} is a folder. Choose another name to write to.")
            check_replaceable(Path(self.report))
            _check_folder(Path(self.report).parent)
        for folder in (self.figures, self.tables):
            if folder is not None:
                _check_folder(Path(folder))

    @property
    def formats(self) -> list[str]:
        return [kind.strip().lower() for kind in (self.figure_format or "png").split(",")]

    def check_apart(self, files: Iterable[str | None]) -> None:
        """A table must not replace an input, and the tables' names are not known yet."""
        for file in map(Path, filter(None, files) if self.tables is not None else ()):
            if file.suffix == ".csv" and file.resolve().parent == Path(self.tables or "").resolve():
                raise InputError(
                    f"A table could take the place of {file}. Give --tables a folder of its own."
                )

    def write(self, result: Result) -> None:
        if self.tables is not None:
            tell(f"Wrote {plural(len(result.save_tables(self.tables)), 'file')} to {self.tables}.")
        if self.figures is not None:
            paths = result.save_figures(self.figures, self.formats)
            tell(f"Wrote {plural(len(paths), 'file')} to {self.figures}.")
        if self.report is not None:
            from exemplar_store.reports.saving import make_folder

            make_folder(Path(self.report).parent)
            result.report(self.report, _command())
            tell(f"Wrote {self.report}.")


def reported(*tables: str) -> Callable[[Callable[..., Result]], Command]:
    """Make a command of a function that takes a `Run` and its options, and returns a `Result`.

    The command gains `--report`, `--figures`, `--figure-format`, `--tables` and `--table`, prints
    the result in the chosen `--format` and writes the files:

        @reported("curve", "outcomes", "weights")
        def curve(run: Run, memory: MemoryName, ..., **options: Any) -> Result:
            return run.store.memory(memory).curve(...)
    """

    def decorate(study: Callable[..., Result]) -> Command:
        @wraps(study)
        def command(run: Run, wanted: Wanted, **given: Any) -> None:
            result = study(run, **given)
            # The files come first, since a reader such as `head` may end the printing.
            wanted.write(result)
            show(run.output, result, wanted.table)

        return _wanting(tables, command)

    return decorate


def with_wanted(*tables: str) -> Callable[[Command], Command]:
    """Give a command the options of `Wanted`, which it receives as `wanted`.

    `tables` are those that its result may have. A name that ends in `_1` stands for any number.
    """
    return partial(_wanting, tables)


def _wanting(tables: Sequence[str], function: Command) -> Command:
    @wraps(function)
    def command(run: Run, **given: Any) -> None:
        wanted = Wanted(**{field.name: given.pop(field.name, None) for field in fields(Wanted)})
        wanted.check_apart(given.get(option) for option in _FILES)
        if wanted.table is not None and re.sub("_[0-9]+$", "_1", wanted.table) not in tables:
            raise InputError(unknown("table", wanted.table, tables))
        function(run, wanted=wanted, **given)

    own = [p for p in inspect.signature(function).parameters.values() if p.name != "wanted"]
    added = [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(Wanted).parameters.values()]
    command.__signature__ = inspect.Signature(sorted(own + added, key=lambda p: p.kind))  # type: ignore[attr-defined]
    return command


def show(output: Output, result: Result, name: str | None = None) -> None:
    """Print a result, or one of its tables. CSV and JSON Lines hold one table: the main one."""
    common = {key: getattr(result, key) for key in ("revision", "model") if hasattr(result, key)}
    match output.format:
        case Format.TABLE:
            output.text(_text(result, name))
        case Format.JSON if name is None:
            output.json(result.to_dict())
        case Format.JSON:
            output.json(common | {name: list(result.table(name).records())})
        case Format.JSONL:
            chosen = result.table(name)
            others = {key: value for key, value in common.items() if key not in chosen.columns}
            output.json_lines(chosen.records(), others)
        case Format.CSV:
            chosen = result.table(name)
            output.csv(chain([chosen.columns], chosen.rows))


def origin(result: Result) -> list[str]:
    """The last lines of a result: its revision and protocol, then its models."""
    models, others = [], []
    for kind, fact in result.facts():
        if kind.startswith("Model"):
            models.append(f"{kind}: {fact}".removeprefix("Model").lstrip(": "))
        else:
            others.append(fact if kind == "Protocol" else f"{kind} {fact}")
    lines = [" · ".join(others + models)] if len(models) < 2 else [" · ".join(others), *models]
    return [line(dim(each)) for each in lines]


def _text(result: Result, name: str | None) -> Iterator[str]:
    if name is not None:
        yield from _table(result.table(name), whole=True)
    else:
        if summary := result.summary():
            yield from [*map(line, summary), ""]
        tables = result.tables()
        for each in tables:
            if not each.detail:
                yield from _table(each, whole=False)
        if others := [each.name for each in tables if each.detail]:
            yield line(dim(f"More with --table: {', '.join(others)}"))
    yield from origin(result)


def _table(chosen: Table, whole: bool) -> Iterator[str]:
    shown = chosen.shown() if whole else _fitting(chosen)
    header, rows = shown.header, list[list[Cell]](map(list, shown.rows))
    if chosen.bars:
        lengths = [max(cast(float, row[-1] or 0), 0) for row in chosen.rows]
        header, longest = [*header, ""], max(lengths, default=0) or 1
        rows = [[*row, bar(length / longest)] for row, length in zip(rows, lengths, strict=False)]
    yield line(bold(chosen.title))
    yield from table(header, rows, "".join("<>"[right] for right in shown.numeric))
    for note in (chosen.note, shown.cut and f"{shown.cut} --table {chosen.name} prints them all."):
        if note:
            yield line(dim(f"  {note}"))
    yield ""


def _fitting(chosen: Table) -> Shown:
    """As many columns as the terminal has room for, since wrapped rows cannot be read."""
    shown = chosen.shown(_ROWS_SHOWN, _COLUMNS_SHOWN)
    widths = (2 + max(map(len, cells)) for cells in zip(shown.header, *shown.rows, strict=True))
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    fitting = max(_FEWEST_COLUMNS, sum(used <= room for used in accumulate(widths)))
    return shown if fitting >= len(shown.header) else chosen.shown(_ROWS_SHOWN, fitting)


def _check_folder(folder: Path) -> None:
    """A folder that is missing will be made, so the nearest one that exists must be writable."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Choose another place to write to.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {nearest}. Choose another place to write to.")


def _command() -> str:
    """The command as it was typed, less any address, which may hold a password or a token."""
    words = (
        word[: word.index("://")] + "://..." if "://" in word else word for word in sys.argv[1:]
    )
    return shlex.join(["exemplar", *words])
