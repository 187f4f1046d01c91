"""The formats by name, and the two doors to them: `read` and `write`."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple

from exemplar_store.core.batch import Batch, folded
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.roles import Roles
from exemplar_store.formats.reading import Reading, ReadOptions, Request
from exemplar_store.formats.records import read_dicts


class _Format(NamedTuple):
    """Where a format's functions live. They are imported on first use, to start up quickly."""

    reader: str
    writer: str
    suffixes: tuple[str, ...]
    options: tuple[str, ...]
    """Those of `ReadOptions` that mean something to it."""


_TEXT = ("encoding", "skip_lines")
_HEADLESS = (*_TEXT, "columns")
_DELIMITED = (*_HEADLESS, "header", "delimiter", "quotes")
_SIZED = (*_HEADLESS, "width")
_SHEET = ("skip_lines", "columns", "header", "sheet")

_FORMATS = {
    "csv": _Format("delimited.read_delimited", "export.write_csv", (".csv",), _DELIMITED),
    "tsv": _Format("delimited.read_delimited", "export.write_tsv", (".tsv",), _DELIMITED),
    "jsonl": _Format("jsonl.read_jsonl", "jsonl.write_jsonl", (".jsonl", ".ndjson"), _TEXT),
    "parquet": _Format("frames.read_parquet", "frames.write_parquet", (".parquet",), ()),
    "xlsx": _Format("excel.read_xlsx", "excel.write_xlsx", (".xlsx", ".xlsm"), _SHEET),
    "arff": _Format("arff.read_arff", "arff.write_arff", (".arff",), _TEXT),
    "c4.5": _Format("timbl.read_c45", "timbl.write_c45", (".c45", ".c4.5"), _HEADLESS),
    "columns": _Format("timbl.read_columns", "timbl.write_columns", (".columns",), _HEADLESS),
    "tabbed": _Format("timbl.read_tabbed", "timbl.write_tabbed", (".tabbed",), _HEADLESS),
    "compact": _Format("timbl.read_compact", "timbl.write_compact", (".compact",), _SIZED),
    "sparse": _Format("timbl.read_sparse", "timbl.write_sparse", (".sparse",), _SIZED),
    "binary": _Format("timbl.read_binary", "timbl.write_binary", (".binary",), _SIZED),
    "am": _Format("am.read_am", "am.write_commas", (".am",), _HEADLESS),
    "am-commas": _Format("am.read_commas", "am.write_commas", (), _HEADLESS),
    "am-nocommas": _Format("am.read_nocommas", "am.write_nocommas", (), _HEADLESS),
    "events": _Format(
        "events.read_events",
        "events.write_events",
        (".events", ".events.tsv", ".events.tab"),
        _DELIMITED,
    ),
    "unimorph": _Format(
        "unimorph.read_unimorph", "unimorph.write_unimorph", (".unimorph",), _HEADLESS
    ),
}
_UNNAMED = _Format("unnamed.read_unnamed", "", (), _DELIMITED)

FORMATS = tuple(_FORMATS)


def format_of(path: "str | os.PathLike[str]") -> str | None:
    """The format that a file's suffix stands for, `.gz` aside."""
    name = PurePath(path).name.lower().removesuffix(".gz")
    matches = [
        (len(suffix), format)
        for format, entry in _FORMATS.items()
        for suffix in entry.suffixes
        if name.endswith(suffix)
    ]
    return max(matches)[1] if matches else None


def is_text(format: str | None) -> bool:
    """Whether it is read line by line. The others keep their index at the end of the file."""
    return not format or "encoding" in _format(format).options


@contextmanager
def read(
    source: Any,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
    *,
    known: Collection[str] = (),
    sets: Mapping[str, str] | None = None,
) -> Iterator[Reading]:
    """Open a path, a binary file, a pandas, Polars or Arrow table, or an iterable of dicts.

    `known` names the columns of the memory that the rows are for, which tells a header from a
    row. `sets` gives the separators of its set-valued columns, by which lists are joined.
    """
    separators = {folded(name): separator for name, separator in (sets or {}).items()}
    request = Request(options, frozenset(map(folded, known)), separators)
    if isinstance(source, str | os.PathLike):
        options = replace(options, format=options.format or format_of(source))
        with _read_file(source, replace(request, options=options)) as reading:
            yield reading
    elif isinstance(source, Batch):
        yield Reading(iter([source]))
    elif hasattr(source, "__arrow_c_stream__"):
        yield _function("frames.read_frame")(source, request)
    elif hasattr(source, "read"):
        with _read_file(source, request) as reading:
            yield reading
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        yield read_dicts(source, request)
    else:
        raise no_source(source)


def no_source(thing: object) -> InputError:
    return InputError(
        f"Rows cannot be read from a {type(thing).__name__}. Give a path, a binary file, "
        "a list of dicts, or a pandas, Polars or Arrow table."
    )


def write(batches: Iterable[Batch], target: BinaryIO, format: str, roles: Roles) -> None:
    """Export batches that have the same columns. After an error, `target` is incomplete."""
    writer = _function(_format(format).writer)
    batches = iter(batches)
    if (first := next(batches, None)) is not None:
        writer(list(first.columns), chain([first], batches), target, roles)


@contextmanager
def _read_file(file: Any, request: Request) -> Iterator[Reading]:
    from exemplar_store.formats.lines import Lines
    from exemplar_store.formats.source import opened

    options = request.options
    entry = _format(options.format) if options.format else _UNNAMED
    for name, default in vars(ReadOptions(options.format)).items():
        if getattr(options, name) != default and name not in entry.options:
            raise InputError(
                f"--{name.replace('_', '-')} does not apply to {options.format or 'delimited'} "
                "files. Leave it out, or name the format with --input-format."
            )
    reader = _function(entry.reader)
    with opened(file) as source:
        if is_text(options.format):
            reading = reader(Lines(source.pieces(), options), request)
            yield replace(reading, fraction=source.fraction)
        else:
            with source.whole() as whole:
                yield reader(whole, request)


def _format(name: str) -> _Format:
    if name not in _FORMATS:
        raise InputError(unknown("format", name, FORMATS))
    return _FORMATS[name]


def _function(path: str) -> Any:
    module, name = path.split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)
