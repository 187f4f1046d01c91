"""Cut words into segments."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.lexicon.escapes import escaper

Segments = tuple[str, ...]

PADDING = "∅"
"""The value of a place beyond the word's edge. A word's own `∅` is escaped."""

escape_segment = escaper(PADDING)

# No two characters of these blocks form a cluster: Latin, IPA, Greek, Cyrillic, Armenian and
# punctuation, less their combining marks. Words written in them are spared loading `regex`.
_may_cluster = re.compile("[^ -\u02ff\u0370-\u0482\u048a-\u058f\u1e00-\u1fff\u2010-\u2027]").search


@cache
def _cluster_finder() -> Callable[[str], list[str]]:
    import regex

    return regex.compile(r"\X").findall


@dataclass(frozen=True)
class Segmentation:
    """How a column's words are cut up: into grapheme clusters, or at white space."""

    spaced: bool = False

    @classmethod
    def parse(cls, text: str = "graphemes") -> Self:
        known = {str(kind): kind for kind in (cls(spaced=False), cls(spaced=True))}
        if text not in known:
            raise InputError(unknown("segmentation", text, known))
        return known[text]

    def __str__(self) -> str:
        return "spaces" if self.spaced else "graphemes"

    def split(self, word: str) -> Segments:
        if self.spaced:
            return tuple(word.split())
        return tuple(_cluster_finder()(word) if _may_cluster(word) else word)

    def join(self, segments: Sequence[str]) -> str:
        return (" " if self.spaced else "").join(segments)


class Segmented(NamedTuple):
    """Many words laid end to end: word i is rows `offsets[i]:offsets[i + 1]` of `segments`.

    The segments are as written, so they must be escaped before they go into a column.
    """

    segments: Cells
    offsets: Ints

    @classmethod
    def of(cls, words: Sequence[str], segmentation: Segmentation) -> Self:
        segments: list[str] = []
        offsets = [0]
        for word in words:
            segments += segmentation.split(word)
            offsets.append(len(segments))
        return cls(Cells.of(segments), np.array(offsets))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def around(self, words: Ints, places: Ints | int, steps: Sequence[int]) -> list[Cells]:
        """For each step, the segment that far from a place in each word, or padding."""
        starts, ends = self.offsets[words], self.offsets[words + 1]
        texts = [*map(escape_segment, self.segments.texts), PADDING]
        padded = Cells(texts, np.append(self.segments.codes, len(texts) - 1))
        wanted = (starts + places + step for step in steps)
        return [padded.take(np.where((starts <= at) & (at < ends), at, -1)) for at in wanted]
