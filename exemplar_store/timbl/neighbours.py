"""The lines of `+vn` and `+vk`, from a prediction's explanation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from exemplar_store.timbl.data import Data
from exemplar_store.timbl.settings import Settings, feature

Record = Mapping[str, Any]

_LEFT_OUT = "-*-"


class Neighbours:
    def __init__(
        self,
        settings: Settings,
        test: Data,
        classes: Sequence[str],
        distribution: Callable[[Mapping[str, float]], str],
        training: Iterable[Mapping[str, str]],
    ) -> None:
        self._reports, self._test, self._distribution = settings.flags.reports, test, distribution
        self._apart = settings.exemplar_weights
        """Whether each class of a vector has its own line, as it has its own weight."""
        self._places = {name: place for place, name in enumerate(classes)}
        self._names = [feature(number) for number in range(1, test.width + 1)]
        used = list(map(feature, settings.metrics))
        self._arrival: dict[str, int] = {}
        for row in training if "n" in self._reports else ():
            for name in used:
                self._arrival.setdefault(row[name], len(self._arrival))

    def of(self, explanation: Record) -> Iterator[str]:
        for ring, group in groupby(explanation["neighbours"], itemgetter("ring")):
            members = list(group)
            counts, distance = _counted(members), f"{members[0]['distance']:#.14g}"
            if "n" in self._reports:
                yield f"# k={ring}, {counts.total()} Neighbor(s) at distance: \t{distance}"
                yield from self._vectors(members, explanation["order"])
            else:
                shown = distance if "di" in self._reports else ""
                yield f"# k={ring}\t{self._distribution(counts)}{shown}"

    def _vectors(self, members: list[Record], order: list[str]) -> Iterator[str]:
        def met(member: Record) -> list[int]:
            """TiMBL's search takes the matching value first, and then the others as first seen."""
            values, differs = member["values"], member["differs"]
            path = [self._arrival[values[name]] if name in differs else -1 for name in order]
            return [*path, self._places[member["outcome"]]]

        vectors: dict[tuple[str, str], list[Record]] = {}
        for member in sorted(members, key=met):
            values = [self._test.escaped(member["values"].get(n, _LEFT_OUT)) for n in self._names]
            key = self._test.vector(values), member["outcome"] * self._apart
            vectors.setdefault(key, []).append(member)
        for (vector, _), alike in vectors.items():
            votes = self._distribution(_counted(alike)) if "db" in self._reports else None
            yield f"#\t{vector}{votes or ' ' + _LEFT_OUT}"


def _counted(exemplars: Iterable[Record]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for exemplar in exemplars:
        counts[exemplar["outcome"]] += exemplar["frequency"]
    return counts
