"""Recognising rows that were read before, however the file around them was saved."""

from collections.abc import Iterable
from hashlib import sha256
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

    def skip(self, batch: Batch, rows: int) -> Batch:
        """Hash what a batch has of the source's first `rows`, and give the rest of it."""
        left = rows - self.rows
        if left <= 0:
            return batch
        self.update(batch.take(slice(left)))
        rest = batch.take(slice(left, None))
        if left > len(batch):
            return rest
        later = (row for row in batch.rejected if row.line > batch.lines[left - 1])
        return Batch(rest.columns, rest.lines, tuple(later))
