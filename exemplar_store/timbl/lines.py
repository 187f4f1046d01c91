"""Predictions as the lines of TiMBL's output."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf, log1p

from exemplar_store.core.errors import InputError
from exemplar_store.core.progress import notices
from exemplar_store.models.mbl.differences import EPSILON
from exemplar_store.timbl.data import Data
from exemplar_store.timbl.flags import NUMBER, chosen
from exemplar_store.timbl.neighbours import Neighbours, Record
from exemplar_store.timbl.settings import Settings

_Writer = Callable[[Mapping[str, float]], str]

_NORMALISATIONS = {"": 0, "0": 0, "1": 1, "2": 2}
_NORMALISATIONS |= {"Probability": 0, "addFactor": 1, "logProbability": 2}


class Lines:
    def __init__(self, settings: Settings) -> None:
        flags = settings.flags
        self._settings, self._reports = settings, flags.reports
        self._model, self._beam = settings.model, flags.whole("--Beam")
        kind, _, factor = flags.get("-G").partition(":")
        self._normalisation = chosen("-G", kind, _NORMALISATIONS) if "-G" in flags else None
        if factor and self._normalisation != 1:
            raise InputError("Only -G1 takes a factor, as in -G1:0.5.")
        self._added = _factor(factor or "1")
        if "cf" in self._reports and self._normalisation is None:
            raise InputError("+vcf needs -G, to say how the votes become a confidence.")
        if self._beam and self._normalisation is not None:
            notices.warning("With --Beam the votes are not normalised, as in TiMBL.")
            self._normalisation = None

    @property
    def need_neighbours(self) -> bool:
        return bool(self._reports & {"n", "k"})

    def of(
        self,
        test: Data,
        records: Iterable[Record],
        classes: Sequence[str],
        training: Iterable[Mapping[str, str]],
    ) -> Iterator[str]:
        """The rows of `training` are read only for `+vn`, whose order depends on them."""
        columns = [cells.map(test.echoed).tolist() for cells in test.items.columns.values()]
        distribution = _distribution_writer(test, classes)
        neighbours = Neighbours(self._settings, test, classes, distribution, training)
        endings = {name: test.separator + test.plain(name) for name in classes}
        adds = bool(self._reports & {"cf", "db", "di", "md"})
        for row, record in zip(zip(*columns, strict=True), records, strict=True):
            line = test.vector(row[:-1]) + row[-1] + endings[record["predicted"]]
            yield line + "".join(self._additions(record, classes, distribution)) if adds else line
            if "explanation" in record:
                yield from neighbours.of(record["explanation"])

    def _additions(
        self, record: Record, classes: Sequence[str], distribution: _Writer
    ) -> Iterator[str]:
        reports = self._reports
        if "cf" in reports or "db" in reports:
            votes = self._votes(record["scores"], classes)
            if "cf" in reports:
                yield f" [{votes.get(record['predicted'], 0):g}]"
            if "db" in reports:
                yield " " + distribution(votes)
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
        """Where IB1 had the last word, TiMBL reports a leaf, and counts ignored features in."""
        depth, width = record.get("depth", 0), self._settings.width
        if self._model == "igtree":
            return f"{depth}:{'L' if record['leaf'] else 'N'}"
        if self._model == "tribl" and depth < int(self._settings.flags.get("-q")):
            return f"{depth}:N"
        partial = self._model == "tribl2" and depth < len(self._settings.metrics)
        return f"{depth if partial else width}:L"


def _distribution_writer(test: Data, classes: Sequence[str]) -> _Writer:
    places = {name: place for place, name in enumerate(classes)}
    names = {name: test.escaped(name) for name in classes}

    def distribution(votes: Mapping[str, float]) -> str:
        shown = sorted((name for name in votes if votes[name] >= EPSILON), key=places.__getitem__)
        return "{ " + ", ".join([f"{names[name]} {votes[name]:#.6g}" for name in shown]) + " }"

    return distribution


def _factor(text: str) -> float:
    if NUMBER.fullmatch(text) and float(text) < inf:
        return float(text)
    raise InputError(f"The factor of -G1 is a number of 0 or more, not {text!r}.")
