"""Recognising rows that were read before, however the file around them was saved."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from math import inf
from zlib import crc32

import numpy as np

from exemplar_store.core.arrays import Ragged
from exemplar_store.core.batch import MISSING, Batch, folded
from exemplar_store.core.patterns import digests


class Fingerprint:
    """A running hash of rows, the same wherever the batches were cut. It is stored."""

    def __init__(self, marks: Iterable[int] = ()) -> None:
        self.rows = 0
        self.marked: dict[int, str] = {}
        """The digest after each of the asked-for numbers of rows that has been reached."""
        self._marks = sorted(set(marks), reverse=True)
        self._hash = sha256()

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def update(self, batch: Batch) -> Batch:
        """Hash a batch, and pass it on."""
        hashes = np.zeros(len(batch), "<i8")
        for name, cells in batch.columns.items():
            seed = crc32(folded(name).encode())
            sums = np.array([crc32(text.encode(), seed) for text in cells.texts], np.int64)
            mixed = digests(Ragged.of(sums[:, None]))
            if MISSING in cells.texts:
                mixed[cells.texts.index(MISSING)] = 0
            hashes += mixed[cells.codes]
        start, self.rows = self.rows, self.rows + len(batch)
        while self._marks and self._marks[-1] <= self.rows:
            mark, hashed = self._marks.pop(), self._hash.copy()
            hashed.update(hashes[: mark - start].tobytes())
            self.marked[mark] = hashed.hexdigest()
        self._hash.update(hashes.tobytes())
        return batch

    def split(self, batch: Batch, rows: int) -> tuple[Batch, Batch]:
        """Hash what a batch has of the source's first `rows`. Give that part, and the rest."""
        size = max(0, rows - self.rows)
        line = batch.lines[size - 1] + 1 if 0 < size <= len(batch) else inf if size else 0
        known, rest = cut(batch, line)
        return self.update(known), rest


def cut(batch: Batch, line: float) -> tuple[Batch, Batch]:
    """The rows before a line and those from it on, each with the bad ones among them."""

    def part(before: bool) -> Batch:
        wanted = (batch.lines < line) == before
        rows = batch if wanted.all() else batch.take(wanted)
        rejected = (row for row in batch.rejected if (row.line < line) == before)
        return replace(rows, rejected=tuple(rejected))

    return part(True), part(False)
