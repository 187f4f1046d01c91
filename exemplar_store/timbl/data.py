"""TiMBL's data files as batches, and their rows as TiMBL writes them back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.errors import InputError
from exemplar_store.intake.sources import Source
from exemplar_store.timbl.flags import Flags, chosen
from exemplar_store.timbl.settings import feature

CLASS, WEIGHT, OCCURRENCES = "class", "weight", "occurrences"

# What follows each value of a row.
_SEPARATORS = {
    "c4.5": ",",
    "arff": ",",
    "columns": " ",
    "tabbed": "\t",
    "compact": "",
    "sparse": ",",
    "binary": ",",
}


@dataclass(frozen=True)
class Data:
    rows: Batch
    """The features, the class, and perhaps a weight or a number of occurrences."""
    format: str
    width: int

    @classmethod
    def read(cls, path: str, flags: Flags, training: bool) -> "Data":
        format = _format(path, flags)
        size = flags.whole("-l" if format == "compact" else "-N")
        sized = format in ("compact", "sparse", "binary")
        if sized and size is None:
            raise InputError(f"{path} is in the {format} format, which needs -l or -N.")
        source = Source.of(path, input_format=format, width=size if sized else None)
        with source.open(None) as feed:
            batch = feed.accepted(Batch.stack(list(feed.batches)))
        columns = list(batch.columns.values())
        if format == "arff":
            columns = [cells.map(lambda text: text or "?") for cells in columns]
        extra: dict[str, Cells] = {}
        if name := _trailing(flags, training):
            extra[name] = _split_off(columns, path, format)
        target = flags.whole("-T") or len(columns)
        if target > len(columns):
            raise InputError(f"-T {target} is past the {len(columns)} columns of {path}.")
        outcome = columns.pop(target - 1)
        named = {feature(number): cells for number, cells in enumerate(columns, 1)}
        kept = extra if training and flags.get("-s") != "0" else {}
        return cls(Batch(named | {CLASS: outcome} | kept, batch.lines), format, len(columns))

    @property
    def separator(self) -> str:
        return _SEPARATORS[self.format]

    def vector(self, values: Sequence[str]) -> str:
        """A row's features, up to where its class begins."""
        numbered = enumerate(values, 1)
        if self.format == "sparse":
            return "".join(f"({number},{value})" for number, value in numbered if value != "0")
        if self.format == "binary":
            return "".join(f"{number}," for number, value in numbered if value == "1")
        return self.separator.join(values) + self.separator


def _format(path: str, flags: Flags) -> str:
    if "-F" in flags:
        return chosen("-F", flags.get("-F"), {name: name for name in _SEPARATORS})
    if "-l" in flags:
        return "compact"
    try:
        with Path(path).open("rb") as file:
            line = next((line.strip() for line in file if line.strip()), b",")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    commas, gaps = line.count(b","), len(line.split()) - 1
    return "columns" if gaps > commas else "c4.5" if commas else "compact"


def _trailing(flags: Flags, training: bool) -> str | None:
    """What the number after the class means in this file, if it has one."""
    weights = {"": (True, True), "0": (True, True), "1": (True, False)}
    counts = {"train": (True, False), "test": (False, True), "both": (True, True)}
    if "-s" in flags and "--occurrences" in flags:
        raise InputError("-s and --occurrences both claim the number after the class. Keep one.")
    for flag, files, name in (("-s", weights, WEIGHT), ("--occurrences", counts, OCCURRENCES)):
        if flag in flags and chosen(flag, flags.get(flag), files)[not training]:
            return name
    return None


def _split_off(columns: list[Cells], path: str, format: str) -> Cells:
    """Take the number after the class out of the last column, or that column itself."""
    last = columns.pop()
    parts = {text: re.fullmatch(r"(.+?)\.?\s+(\S+)", text) for text in last.texts}
    if format in ("columns", "tabbed") and not any(parts.values()):
        return last
    found = {text: match.groups() for text, match in parts.items() if match}
    for text in parts.keys() - found.keys():
        raise InputError(f"{path}: The class {text!r} has no number after it, as the flags say.")
    columns.append(last.map(lambda text: found[text][0]))
    return last.map(lambda text: found[text][1])
