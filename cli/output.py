"""Results for programs: JSON, JSON Lines and CSV."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, BinaryIO

import orjson

from exemplar_store.reports.text import harmless

_BYTES_AT_ONCE = 2**20
_JSON_LINE = orjson.OPT_APPEND_NEWLINE


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"


class _Screen(io.BytesIO):
    """Standard output where it is a terminal, which must not obey codes in the data."""

    def write(self, data: Any) -> int:
        parts = re.split("([\t\n])", bytes(data).decode(errors="replace"))
        parts[::2] = map(harmless, parts[::2])
        print("".join(parts), end="", flush=True)
        return len(data)


@dataclass(frozen=True)
class Output:
    format: Format
    target: BinaryIO | None = None

    @property
    def file(self) -> BinaryIO:
        return self.target or (_Screen() if sys.stdout.isatty() else sys.stdout.buffer)

    def show(
        self,
        whole: Any,
        text: Callable[[], Iterable[str]],
        records: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """Print a result in the format asked for. Where a line is a row, it has `records`."""
        if self.format == Format.TABLE:
            self.text(text())
        elif self.format == Format.JSON:
            self.json(whole)
        else:
            records = [whole] if records is None else records
            if self.format == Format.JSONL:
                self.json_lines(records)
            elif records:
                flat = [
                    key for key, cell in records[0].items() if not isinstance(cell, dict | list)
                ]
                self.csv([flat, *([record[key] for key in flat] for record in records)])

    def text(self, lines: Iterable[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.buffer.flush()

    def json(self, whole: Any) -> None:
        indent = orjson.OPT_INDENT_2 if not self.target and sys.stdout.isatty() else 0
        self._write([orjson.dumps(whole, option=_JSON_LINE | indent)])

    def json_lines(self, records: Iterable[Any], common: Mapping[str, Any] | None = None) -> None:
        """Write a line for each record, ending with the fields that they have in common."""
        end = b"," + orjson.dumps(common, option=_JSON_LINE)[1:] if common else b"}\n"
        self._write(orjson.dumps(record)[:-1] + end for record in records)

    def csv(self, rows: Iterable[Iterable[Any]]) -> None:
        from exemplar_store.reports.table import csv_lines

        self._write(map(str.encode, csv_lines(rows)))

    def _write(self, lines: Iterable[bytes]) -> None:
        file, chunk = self.file, bytearray()
        for line in lines:
            chunk += line
            if len(chunk) > _BYTES_AT_ONCE:
                file.write(chunk)
                chunk.clear()
        file.write(chunk)
        file.flush()
