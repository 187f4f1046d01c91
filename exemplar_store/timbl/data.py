"""The lines of TiMBL's data files as batches, and their rows as TiMBL writes them back."""

import re
from dataclasses import dataclass
from io import BytesIO
from typing import NoReturn

from exemplar_store import formats
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.errors import InputError
from exemplar_store.timbl.flags import NUMBER, Flags, chosen
from exemplar_store.timbl.notation import SEPARATORS, SIZE_FLAGS, SPACE, ZERO, Notation
from exemplar_store.timbl.settings import CLASS, OCCURRENCES, WEIGHT, feature

_NUMBERS = {
    WEIGHT: (NUMBER, "a weight of 0 or more"),
    OCCURRENCES: (re.compile("0{0,11}[1-9][0-9]{0,11}"), "a number of occurrences from 1"),
}

_STAND_INS = {
    "tabbed": (re.compile(r"(?<![^\t]) | (?![^\t])"), SPACE),
    "compact": (re.compile(" "), SPACE),
    "sparse": (re.compile(r"(?<=,)0(?=\))"), ZERO),
}


@dataclass(frozen=True)
class Data:
    rows: Batch
    """The features, the class, and perhaps a weight or a number of occurrences."""
    format: str
    width: int

    @classmethod
    def parse(cls, lines: list[str], flags: Flags, training: bool) -> "Data":
        format = chosen("-F", flags.get("-F"), {"": "", **{name: name for name in SEPARATORS}})
        if format == "arff":
            lines = _after_header(lines)
        if not any(map(str.strip, lines)):
            raise InputError("There are no rows to read.")
        extra = {}
        if name := _trailing(flags, training):
            lines, numbers = _split_off(lines, *_NUMBERS[name])
            extra = {name: numbers} if training and flags.get("-s") != "0" else {}
        format = format or _detected(next(filter(str.strip, lines)))
        batch = _read(lines, format, flags)
        columns = list(batch.columns.values())
        width, most = len(columns) - 1, flags.whole("-N")
        if not width:
            raise InputError("The first row has a class and no features. Check -F and -l.")
        if most and width > most:
            raise InputError(f"There are {width} features, and -N allows {most}. Raise it.")
        target = flags.whole("-T") or len(columns)
        if target > len(columns):
            raise InputError(f"-T {target} is past the {len(columns)} columns. Lower it.")
        outcome = columns.pop(target - 1)
        named = {feature(number): cells for number, cells in enumerate(columns, 1)}
        return cls(Batch(named | {CLASS: outcome} | extra, batch.lines), format, width)

    @property
    def notation(self) -> Notation:
        return Notation(self.format)

    @property
    def items(self) -> Batch:
        """The rows without the number after the class."""
        return Batch(dict(list(self.rows.columns.items())[: self.width + 1]), self.rows.lines)


def _malformed(number: int, reason: str) -> NoReturn:
    raise InputError(f"Line {number} is malformed: {reason}. Correct it or take it out.")


def _detected(line: str) -> str:
    commas, gaps = line.count(","), len(re.findall("[ \t]+", line.rstrip()))
    return "columns" if gaps > commas else "c4.5" if commas else "compact"


def _after_header(lines: list[str]) -> list[str]:
    """TiMBL's ARFF is C4.5 after `@data`. Other lines go blank, so that the numbers stay."""
    start = next((n for n, line in enumerate(lines, 1) if line.lower().split()[:1] == ["@data"]), 0)
    if not start:
        raise InputError("There is no @data line. Check -F.")
    for number, line in enumerate(lines[start:], start + 1):
        if line.startswith("@"):
            _malformed(number, "in ARFF no row can begin with @")
    return [""] * start + ["" if line.startswith("%") else line for line in lines[start:]]


def _trailing(flags: Flags, training: bool) -> str | None:
    """What the number after the class means in this file, if it has one."""
    weights = {"": (True, True), "0": (True, True), "1": (True, False)}
    counts = {"train": (True, False), "test": (False, True), "both": (True, True)}
    for flag, files, name in (("-s", weights, WEIGHT), ("--occurrences", counts, OCCURRENCES)):
        if flag in flags and chosen(flag, flags.get(flag), files)[not training]:
            return name
    return None


def _split_off(lines: list[str], number: re.Pattern[str], meaning: str) -> tuple[list[str], Cells]:
    rows, numbers = [], []
    for place, line in enumerate(lines, 1):
        parts = line.rsplit(None, 1)
        if parts and not (len(parts) == 2 and number.fullmatch(parts[1])):
            _malformed(place, f"the flags call for {meaning} after the class")
        rows.append(parts[0] if parts else "")
        numbers += parts[1:]
    return rows, Cells.of(numbers)


def _read(lines: list[str], format: str, flags: Flags) -> Batch:
    """One row for each line that is not blank."""
    size_flag = SIZE_FLAGS.get(format, "")
    if size_flag and size_flag not in flags:
        raise InputError(f"The {format} format needs {size_flag}. Give it, or another -F.")
    if format in _STAND_INS:
        pattern, stand_in = _STAND_INS[format]
        lines = [pattern.sub(stand_in, line.rstrip()) for line in lines]
    options = formats.ReadOptions(format.replace("arff", "c4.5"), width=flags.whole(size_flag))
    with formats.read(BytesIO("\n".join(lines).encode()), options) as reading:
        batch = Batch.stack(list(reading.batches))
    for row in batch.rejected:
        # The reader's advice names the options of `exemplar ingest`.
        _malformed(row.line, row.reason.partition(" (if ")[0].replace("--width", size_flag))
    for number in _gaps(batch, lines, dotted=SEPARATORS[format] == ",")[:1]:
        _malformed(number, "a field is empty")
    return batch


def _gaps(batch: Batch, lines: list[str], dotted: bool) -> list[int]:
    """The lines with an empty field, which the readers allow and TiMBL does not."""
    columns, numbers = list(batch.columns.values()), []
    for cells in columns:
        if MISSING in cells.texts:
            numbers += batch.lines[~cells.where(bool)].tolist()
    if dotted and "." in columns[-1].texts:
        # A lone dot ends the row, and so leaves it without a class.
        dots = batch.lines[columns[-1].where(".".__eq__)].tolist()
        numbers += [n for n in dots if not re.search(r"\.\s*\.\s*$", lines[n - 1])]
    if len(batch) < len(lines):
        filled = {number for number, line in enumerate(lines, 1) if line.strip()}
        numbers += filled.difference(batch.lines.tolist())
    return sorted(numbers)
