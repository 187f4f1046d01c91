"""Typed tables: pandas, Polars and Arrow in memory, and Parquet on disk."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from exemplar_store.core import limits
from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import Batch, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import column_names, storable
from exemplar_store.formats.reading import Reading, Request
from exemplar_store.formats.records import declared_sets
from exemplar_store.formats.values import LISTS, cells_of

# What pandas calls an index that has no name, once it is in Arrow.
_ROW_NUMBERS = re.compile(r"__index_level_\d+__")


class _Column(NamedTuple):
    """Row i holds `values[codes[i]]`."""

    values: Sequence[object]
    codes: Ints


def read_frame(table: Any, request: Request) -> Reading:
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(table, pandas.DataFrame):
        return _read_pandas(table, request)
    complaint = f"Rows cannot be read from this {type(table).__name__}."
    with _arrow_errors(complaint):
        stream = pa.RecordBatchReader.from_stream(table)
        size = getattr(table, "shape", [None])[0]
        return _read_arrow(stream.schema, stream, size, request, complaint)


def read_parquet(file: IO[bytes], request: Request) -> Reading:
    from pyarrow import parquet

    complaint = "This is not a whole Parquet file. Check --input-format."
    with _arrow_errors(complaint):
        table = parquet.ParquetFile(file)
        parts = table.iter_batches(_rows_per_batch(len(table.schema_arrow)))
        return _read_arrow(table.schema_arrow, parts, table.metadata.num_rows, request, complaint)


def write_parquet(names: list[str], batches: Iterator[Batch], target: IO[bytes], _: Roles) -> None:
    from pyarrow import parquet

    schema = pa.schema([(name, pa.string()) for name in names])
    with parquet.ParquetWriter(target, schema) as writer:
        for batch in batches:
            arrays = [
                pa.array([text or None for text in cells.texts], pa.string()).take(cells.codes)
                for cells in map(batch.column, names)
            ]
            writer.write_batch(pa.record_batch(arrays, schema))


def _read_pandas(frame: Any, request: Request) -> Reading:
    # Not by way of Arrow, which refuses a column that mixes numbers and words.
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    names = column_names(map(str, frame.columns))
    listed = [
        name
        for name, (_, series) in zip(names, frame.items(), strict=True)
        if series.dtype.kind == "O" and any(isinstance(v, LISTS) for v in series.dropna().iloc[:1])
    ]
    step = _rows_per_batch(len(names))
    parts = (
        [_from_pandas(series) for _, series in frame.iloc[start : start + step].items()]
        for start in range(0, len(frame), step)
    )
    return _reading(names, listed, parts, len(frame), request)


def _from_pandas(series: Any) -> _Column:
    # factorize would take True, 1 and 1.0 for one value, and cannot take lists.
    if series.dtype.kind == "O" and series.dtype.name not in ("str", "string", "category"):
        return _Column(series.tolist(), np.arange(len(series)))
    codes, values = series.factorize(use_na_sentinel=False)
    return _Column(list(values.array), codes)


@contextmanager
def _arrow_errors(complaint: str) -> Iterator[None]:
    """Arrow checks little, so a damaged text or date shows only when Python is given it."""
    try:
        yield
    except (pa.ArrowException, OSError, OverflowError, ValueError) as error:
        raise InputError(f"{complaint} ({error})") from error


def _read_arrow(
    schema: Any, parts: Iterable[Any], size: int | None, request: Request, complaint: str
) -> Reading:
    places = [place for place, name in enumerate(schema.names) if not _ROW_NUMBERS.fullmatch(name)]
    # pandas stores an index last, where it would be taken for the outcome.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    places.sort(key=lambda place: schema.names[place] not in index)
    names = column_names(schema.names[place] for place in places)
    listed = [schema.names[place] for place in places if pa.types.is_nested(schema.types[place])]
    step = _rows_per_batch(len(names))

    def slices() -> Iterator[list[_Column]]:
        with _arrow_errors(complaint):
            for part in parts:
                for start in range(0, len(part), step):
                    yield [_from_arrow(part.column(place).slice(start, step)) for place in places]

    return _reading(names, listed, slices(), size, request)


def _from_arrow(array: Any) -> _Column:
    if pa.types.is_float32(array.type):
        # As a Python float, 0.1 would become 0.10000000149011612.
        values, codes = np.unique(array.to_numpy(zero_copy_only=False), return_inverse=True)
        return _Column(list(values), codes)
    try:
        encoded = array.dictionary_encode()
    except pa.ArrowNotImplementedError:  # Lists, for one.
        return _Column(array.to_pylist(), np.arange(len(array)))
    values, indices = encoded.dictionary.to_pylist(), encoded.indices
    if indices.null_count:
        indices = indices.cast(pa.int64()).fill_null(len(values))
    return _Column([*values, None], np.from_dlpack(indices).astype(np.int32))


def _rows_per_batch(width: int) -> int:
    if not width:
        raise InputError("The table has no columns.")
    return limits.BATCH_CELLS // width


def _reading(
    names: list[str],
    listed: list[str],
    parts: Iterator[list[_Column]],
    size: int | None,
    request: Request,
) -> Reading:
    sets, roles = declared_sets(listed, request)
    done = 0

    def batch_of(part: list[_Column]) -> Batch:
        columns, faults = {}, []
        for name, (values, codes) in zip(names, part, strict=True):
            cells, reasons = cells_of(name, values, sets.get(folded(name)))
            columns[name] = cells.take(codes)
            bad = np.flatnonzero(np.isin(codes, list(reasons))).tolist()
            faults += [(row, reasons[codes[row]]) for row in bad]
        return storable(Batch(columns, np.arange(len(codes)) + done + 1).reject(faults))

    def batches() -> Iterator[Batch]:
        nonlocal done
        for part in parts:
            batch = batch_of(part)
            done += len(part[0].codes)
            yield batch
        if not done:
            yield batch_of([_Column([], np.arange(0))] * len(names))

    return Reading(batches(), roles, fraction=lambda: done / size if size else None)
