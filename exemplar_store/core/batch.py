"""Rows of text, held by column. Every reader makes batches, and every writer takes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np

from exemplar_store.core.arrays import Bools, Ints

MISSING = ""


def clean(text: str) -> str:
    """Trim and compose a cell. Nothing else about it ever changes."""
    return normalize("NFC", text.strip())


def folded(name: str) -> str:
    """The form in which column names are compared."""
    return clean(name).casefold()


@dataclass(frozen=True)
class Cells:
    """One column: row i holds `texts[codes[i]]`. Texts are distinct and clean; each is in use.

    Work on a text is done once, however many rows hold it.
    """

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Encode clean texts, one for each row."""
        distinct = list(dict.fromkeys(texts))
        if len(distinct) == len(texts):
            return cls(distinct, np.arange(len(texts), dtype=np.int32))
        numbers = {text: code for code, text in enumerate(distinct)}
        return cls(distinct, np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts)))

    @classmethod
    def coded(cls, texts: Sequence[str], codes: Ints) -> Self:
        """Encode rows that point into clean texts, which may repeat."""
        table = cls.of(texts)
        return cls(table.texts, codes if len(table.texts) == len(texts) else table.codes[codes])

    @classmethod
    def constant(cls, text: str, size: int) -> Self:
        return cls([text] if size else [], np.zeros(size, np.int32))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        texts: list[str] = []
        codes = []
        for part in parts:
            codes.append(part.codes + len(texts))
            texts += part.texts
        return cls.coded(texts, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def estimated_bytes(self) -> int:
        """Of the codes, and of the texts with the copies that encoding them makes."""
        return 4 * len(self.codes) + 150 * len(self.texts) + 8 * sum(map(len, self.texts))

    def tolist(self) -> list[str]:
        texts: list[str] = np.array(self.texts, object)[self.codes].tolist()
        return texts

    def map(self, change: Callable[[str], str]) -> "Cells":
        return Cells.coded(list(map(change, self.texts)), self.codes)

    def where(self, test: Callable[[str], object]) -> Bools:
        return np.fromiter(map(test, self.texts), np.bool_, len(self.texts))[self.codes]

    def take(self, rows: Ints | Bools | slice) -> "Cells":
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes))
        renumbered = np.empty(len(self.texts), np.int32)
        renumbered[used] = np.arange(len(used))
        return Cells([self.texts[code] for code in used.tolist()], renumbered[codes])


class Rejected(NamedTuple):
    """A row that cannot be used. Whoever takes the batch must refuse it or report it."""

    line: int
    reason: str
    text: str


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one source, with the line (or row number) at which each began."""

    columns: dict[str, Cells]
    lines: Ints
    rejected: tuple[Rejected, ...] = ()

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Join batches. A column that one of them lacks is missing there."""
        if len(parts) == 1:
            return parts[0]
        names = dict.fromkeys(name for part in parts for name in part.columns)
        return cls(
            {name: Cells.stack([part.column(name) for part in parts]) for name in names},
            np.concatenate([part.lines for part in parts]),
            tuple(row for part in parts for row in part.rejected),
        )

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str) -> Cells:
        """The cells of a column, all missing if the batch lacks it."""
        return self.columns[name] if name in self.columns else Cells.constant(MISSING, len(self))

    def take(self, rows: Ints | Bools | slice) -> "Batch":
        """Pick rows, leaving the rejected ones behind."""
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return Batch(columns, self.lines[rows])

    def reject(self, reasons: Iterable[tuple[int, str]]) -> "Batch":
        """Move rows, each given with its reason, to the rejected ones."""
        bad = dict(reasons)
        if not bad:
            return self
        rejected = [
            Rejected(int(self.lines[row]), why, "\t".join(c[row] for c in self.columns.values()))
            for row, why in bad.items()
        ]
        kept = self.take(np.delete(np.arange(len(self)), list(bad)))
        return Batch(kept.columns, kept.lines, tuple(sorted([*self.rejected, *rejected])))

    def rows(self) -> Iterator[dict[str, str]]:
        for row in zip(*(cells.tolist() for cells in self.columns.values()), strict=True):
            yield dict(zip(self.columns, row, strict=True))
