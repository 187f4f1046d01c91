"""The rows of a table whose numbers lie in an array, which may hold millions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Grid(Sequence[tuple[Any, ...]]):
    """A row `(key, *head, value)` for each cell. People see the array as it lies."""

    keys: Sequence[Any]
    heads: Sequence[tuple[str, ...]]
    values: Array

    def __len__(self) -> int:
        return self.values.size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        row, column = divmod(range(len(self))[index], len(self.heads))
        return (self.keys[row], *self.heads[column], self.values[row, column].item())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for key, values in zip(self.keys, self.values, strict=True):
            for head, value in zip(self.heads, values.tolist(), strict=True):
                yield key, *head, value

    def columns(self) -> list[Array]:
        keys = np.array(self.keys, None if isinstance(self.keys, range) else object)
        parts = zip(*self.heads, strict=True)
        heads = (np.tile(np.array(part, object), len(keys)) for part in parts)
        return [keys.repeat(len(self.heads)), *heads, self.values.ravel()]
