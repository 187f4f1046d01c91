"""Predictions as the lines of TiMBL's output."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import inf, log1p
from operator import itemgetter
from typing import Any

from exemplar_store.core.errors import InputError
from exemplar_store.core.progress import notices
from exemplar_store.timbl.data import Data
from exemplar_store.timbl.flags import chosen
from exemplar_store.timbl.settings import Settings, feature

Record = Mapping[str, Any]

EPSILON = sys.float_info.epsilon
_NORMALISATIONS = {"": 0, "0": 0, "1": 1, "2": 2}
_NORMALISATIONS |= {"Probability": 0, "addFactor": 1, "logProbability": 2}


class Lines:
    def __init__(self, settings: Settings) -> None:
        flags = settings.flags
        self._settings, self._reports = settings, flags.reports
        self._model, self._beam = settings.model, flags.whole("--Beam")
        self._used = len(settings.metrics)
        kind, _, factor = flags.get("-G").partition(":")
        self._normalisation = chosen("-G", kind, _NORMALISATIONS) if "-G" in flags else None
        self._added = _factor(factor or "1")
        if "cf" in self._reports and self._normalisation is None:
            raise InputError("+vcf needs -G, to say how the votes become a confidence.")
        if self._beam and self._normalisation is not None:
            notices.warning("With --Beam the votes are not normalised, as in TiMBL.")
            self._normalisation = None

    @property
    def need_neighbours(self) -> bool:
        return bool(self._reports & {"n", "k"})

    def of(self, test: Data, records: Iterable[Record], classes: Sequence[str]) -> Iterator[str]:
        features = [test.rows.columns[feature(n + 1)].tolist() for n in range(test.width)]
        for values, record in zip(zip(*features, strict=True), records, strict=True):
            outcomes = record["observed"] + test.separator + record["predicted"]
            yield test.vector(values) + outcomes + "".join(self._additions(record, classes))
            if self.need_neighbours:
                yield from self._neighbours(test, record["explanation"]["neighbours"], classes)

    def _additions(self, record: Record, classes: Sequence[str]) -> Iterator[str]:
        reports = self._reports
        if "cf" in reports or "db" in reports:
            votes = self._votes(record["scores"], classes)
            if "cf" in reports:
                yield f" [{votes.get(record['predicted'], 0):g}]"
            if "db" in reports:
                yield " " + _distribution(votes)
        if "di" in reports:
            yield f"        {record['distance']:#.14g}"
        if "md" in reports:
            yield f" {self._depth(record)}"

    def _votes(self, votes: dict[str, float], classes: Sequence[str]) -> dict[str, float]:
        if self._beam:
            least = sorted(set(votes.values()), reverse=True)[: self._beam][-1]
            return {name: vote for name, vote in votes.items() if vote >= least}
        if self._normalisation is None:
            return votes
        if self._normalisation == 1:
            votes = {name: votes.get(name, 0) + self._added for name in classes}
        elif self._normalisation == 2:
            votes = {name: log1p(vote) for name, vote in votes.items()}
        total = sum(votes.values()) or inf
        return {name: vote / total for name, vote in votes.items()}

    def _depth(self, record: Record) -> str:
        """Where IB1 had the last word, TiMBL reports a leaf at the full depth."""
        depth = record.get("depth", self._used)
        if self._model == "igtree":
            return f"{depth}:{'L' if record['leaf'] else 'N'}"
        if self._model == "tribl" and depth >= int(self._settings.flags.get("-q", "1")):
            depth = self._used
        return f"{depth}:{'L' if depth == self._used else 'N'}"

    def _neighbours(
        self, test: Data, neighbours: list[Record], classes: Sequence[str]
    ) -> Iterator[str]:
        def counted(exemplars: Iterable[Record]) -> dict[str, float]:
            counts: Counter[str] = Counter()
            for exemplar in exemplars:
                counts[exemplar["outcome"]] += exemplar["frequency"]
            return {name: counts[name] for name in classes if name in counts}

        for ring, group in groupby(neighbours, itemgetter("ring")):
            members = list(group)
            counts, distance = counted(members), f"{members[0]['distance']:#.14g}"
            if "n" not in self._reports:
                yield f"# k={ring}\t{_distribution(counts)}" + distance * ("di" in self._reports)
                continue
            yield f"# k={ring}, {sum(counts.values())} Neighbor(s) at distance: \t{distance}"
            vectors: dict[str, list[Record]] = {}
            for member in members:
                values = [member["values"].get(feature(n + 1), "-*-") for n in range(test.width)]
                vectors.setdefault(test.vector(values), []).append(member)
            for vector, alike in vectors.items():
                yield f"#\t{vector}" + (
                    _distribution(counted(alike)) if "db" in self._reports else " -*-"
                )


def _distribution(votes: Mapping[str, float]) -> str:
    def escaped(name: str) -> str:
        return name.replace("\\", "\\\\").replace(" ", "\\_")

    shown = (f"{escaped(name)} {vote:#.6g}" for name, vote in votes.items() if vote >= EPSILON)
    return "{ " + ", ".join(shown) + " }"


def _factor(text: str) -> float:
    try:
        if 0 <= (factor := float(text)) < inf:
            return factor
    except ValueError:
        pass
    raise InputError(f"The factor of -G1 is a number of 0 or more, not {text!r}.")
