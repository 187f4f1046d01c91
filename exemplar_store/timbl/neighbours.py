"""The neighbours of `+vn` and `+vk`, from a prediction's explanation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any

from exemplar_store.timbl.notation import Notation
from exemplar_store.timbl.votes import Classes

Record = Mapping[str, Any]

_LEFT_OUT = "-*-"


@dataclass(frozen=True)
class Neighbours:
    reports: frozenset[str]
    notation: Notation
    classes: Classes
    features: Sequence[str]
    apart: bool = False
    """Whether each class of a vector has its own line, as it has its own weight."""
    arrival: Mapping[str, int] = field(default_factory=dict)
    """The order in which the values were first seen, in any feature."""

    def lines(self, explanation: Record) -> Iterator[str]:
        for ring, members in _rings(explanation):
            counts, distance = _counted(members), f"{members[0]['distance']:#.14g}"
            if "n" in self.reports:
                yield f"# k={ring}, {counts.total()} Neighbor(s) at distance: \t{distance}"
                for vector in self._vectors(members, explanation["order"]):
                    yield f"#\t{vector['instance']}{vector.get('distribution', ' ' + _LEFT_OUT)}"
            else:
                shown = distance if "di" in self.reports else ""
                yield f"# k={ring}\t{self.classes.distribution(counts)}{shown}"

    def objects(self, explanation: Record) -> object:
        """As timblserver's JSON has them."""
        return alone_or_listed(
            [
                {
                    "distance": members[0]["distance"],
                    "k": ring,
                    "neighbor": alone_or_listed([*self._vectors(members, explanation["order"])]),
                    "total": _counted(members).total(),
                }
                for ring, members in _rings(explanation)
            ]
        )

    def _vectors(self, members: list[Record], order: list[str]) -> Iterator[dict[str, str]]:
        def met(member: Record) -> list[int]:
            """TiMBL's search takes the matching value first, and then the others as first seen."""
            values, differs = member["values"], member["differs"]
            path = [self.arrival.get(values[n], 0) if n in differs else -1 for n in order]
            return [*path, self.classes.places[member["outcome"]]]

        notation = self.notation
        vectors: dict[tuple[str, str], list[Record]] = {}
        for member in sorted(members, key=met):
            values = [notation.escaped(member["values"].get(n, _LEFT_OUT)) for n in self.features]
            key = notation.vector(values), member["outcome"] * self.apart
            vectors.setdefault(key, []).append(member)
        for (vector, _), alike in vectors.items():
            if "db" in self.reports:
                yield {
                    "distribution": self.classes.distribution(_counted(alike)),
                    "instance": vector,
                }
            else:
                yield {"instance": vector}


def alone_or_listed(things: Sequence[object]) -> object:
    return things[0] if len(things) == 1 else things


def _rings(explanation: Record) -> Iterator[tuple[int, list[Record]]]:
    for ring, members in groupby(explanation["neighbours"], itemgetter("ring")):
        yield ring, list(members)


def _counted(exemplars: Iterable[Record]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for exemplar in exemplars:
        counts[exemplar["outcome"]] += exemplar["frequency"]
    return counts
