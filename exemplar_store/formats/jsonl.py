"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.export import write_rows
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request
from exemplar_store.formats.records import Records, declared_sets, lists_in


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    row = dict(pairs)
    if len(row) < len(pairs):
        raise BadRowError("the object has the same key twice")
    return row


# Numbers stay as they were typed: 1 and 1.0 are different values, as they are in CSV.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object)


def read_jsonl(lines: Lines, request: Request) -> Reading:
    line = lines.first().strip()
    if line.startswith("[") or line == "{":
        raise InputError(
            "This is one JSON document, not JSON Lines. Put one object on each line, "
            "as jq -c '.[]' does."
        )
    listed = []
    with suppress(BadRowError):
        listed = lists_in(_row(line))
    sets, roles = declared_sets(listed, request)
    return Reading(_batches(lines, Records(sets)), roles, keyed=True)


def _batches(lines: Lines, records: Records) -> Iterator[Batch]:
    for block in lines.blocks():
        for number, line in enumerate(map(str.strip, block.lines()), block.number):
            try:
                if line:
                    records.add(number, _row(line))
            except BadRowError as error:
                records.reject(number, str(error), line)
            if records.full:
                yield records.take()
        if records:
            yield records.take()


def _row(line: str) -> dict[str, object]:
    try:
        row, end = _DECODER.raw_decode(line)
    except json.JSONDecodeError as error:
        raise BadRowError(f"the line is not JSON from character {error.colno}") from None
    except RecursionError:
        raise BadRowError("the line is nested too deeply") from None
    if end < len(line) or not isinstance(row, dict):
        raise BadRowError('the line must be one JSON object, such as {"word": "Wug"}')
    return row


def write_jsonl(names: list[str], batches: Iterator[Batch], target: IO[bytes], _: Roles) -> None:
    def member(name: str, text: str) -> str:
        return json.dumps({name: text or None}, ensure_ascii=False)[1:-1]

    def line(members: Sequence[str]) -> str:
        return "{" + ", ".join(members) + "}"

    for batch in batches:
        write_rows(target, [batch.column(name).map(partial(member, name)) for name in names], line)
