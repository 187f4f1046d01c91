"""Sliding windows over aligned sequences, such as letters and their sounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from exemplar_store.core.arrays import Ints, spans
from exemplar_store.core.batch import MISSING, Batch, Cells, clean, folded
from exemplar_store.core.errors import InputError
from exemplar_store.lexicon.escapes import escaper
from exemplar_store.lexicon.rules import Derived, parse_size
from exemplar_store.lexicon.segments import Segmentation, Segmented

# An outcome is never padding, so `∅` is free to stand for a silent letter.
_escape_outcome = escaper()


@dataclass(frozen=True)
class Window:
    """`INPUT:OUTPUT=WIDTH`: each input segment, with `width` more on each side, and its output."""

    source: str
    target: str
    width: int

    @classmethod
    def parse(cls, text: str) -> Self:
        names, _, width = clean(text).rpartition("=")
        source, _, target = map(str.strip, names.rpartition(":"))
        if not (source and target):
            raise InputError(
                f"Cannot read the window {text!r}. "
                "Write INPUT:OUTPUT=WIDTH, as in letters:sounds=4."
            )
        if folded(source) == folded(target):
            raise InputError(f"In {text!r}, the input is also the output. Name two columns.")
        return cls(source, target, parse_size(width, text, least=0))

    def __str__(self) -> str:
        return f"{self.source}:{self.target}={self.width}"

    @property
    def features(self) -> tuple[Derived, ...]:
        left = [f"left{n}" for n in range(self.width, 0, -1)]
        right = [f"right{n + 1}" for n in range(self.width)]
        return tuple(Derived(f"{self.source}_{place}") for place in [*left, "focus", *right])

    def apply(self, batch: Batch, source: Segmentation, target: Segmentation) -> Batch:
        """Make a row for each position, with `features` added and the target's one symbol.

        The other columns and the lines are repeated. A row without a target is a query.
        """
        names = [feature.name for feature in self.features]
        if taken := [name for name in names if name in batch.columns]:
            raise InputError(f"The window makes a column {taken[0]!r}. Rename the one you have.")
        inputs, outputs = batch.column(self.source), batch.column(self.target)
        words, answers = Segmented.of(inputs.texts, source), Segmented.of(outputs.texts, target)
        lengths, answered = words.lengths[inputs.codes], answers.lengths[outputs.codes]

        faults = dict(self._faults(lengths, answered))
        lengths[list(faults)] = 0
        rows = np.repeat(np.arange(len(batch)), lengths)
        places = spans(np.zeros_like(lengths), lengths)

        repeated = batch.take(rows)
        context = words.around(inputs.codes[rows], places, range(-self.width, self.width + 1))
        columns = repeated.columns | dict(zip(names, context, strict=True))
        if self.target in columns:
            symbols = Cells.stack([answers.segments.map(_escape_outcome), Cells.of([MISSING])])
            at = answers.offsets[outputs.codes[rows]] + places
            columns[self.target] = symbols.take(np.where(answered[rows] > 0, at, -1))
        return Batch(columns, repeated.lines, batch.reject(faults.items()).rejected)

    def _faults(self, inputs: Ints, outputs: Ints) -> Iterator[tuple[int, str]]:
        for row in np.flatnonzero(inputs == 0).tolist():
            yield row, f"{self.source!r} is empty, so there is nothing to slide the window over"
        for row in np.flatnonzero((inputs > 0) & (outputs > 0) & (inputs != outputs)).tolist():
            counts = f"{inputs[row]} segments and {self.target!r} has {outputs[row]}"
            yield row, f"{self.source!r} has {counts}; align them one to one, or check --segments"
