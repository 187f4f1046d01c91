"""Predictions as the lines of TiMBL's output."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from exemplar_store.timbl.data import Data
from exemplar_store.timbl.neighbours import Neighbours, Record
from exemplar_store.timbl.settings import Settings, feature
from exemplar_store.timbl.votes import Classes, Normaliser


class Lines:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._reports = settings, settings.flags.reports
        self._model, self._normalised = settings.model, Normaliser(settings.flags)

    @property
    def need_neighbours(self) -> bool:
        return bool(self._reports & {"n", "k"})

    def of(
        self,
        test: Data,
        records: Iterable[Record],
        outcomes: Sequence[str],
        training: Iterable[Mapping[str, str]],
    ) -> Iterator[str]:
        """The rows of `training` are read only for `+vn`, whose order depends on them."""
        notation, classes = test.notation, Classes(outcomes, test.notation)
        columns = [cells.map(notation.echoed).tolist() for cells in test.items.columns.values()]
        features = [feature(number) for number in range(1, test.width + 1)]
        apart, arrival = self._settings.exemplar_weights, self._arrival(training)
        neighbours = Neighbours(self._reports, notation, classes, features, apart, arrival)
        endings = {name: notation.separator + notation.plain(name) for name in outcomes}
        adds = bool(self._reports & {"cf", "db", "di", "md"})
        for row, record in zip(zip(*columns, strict=True), records, strict=True):
            line = notation.vector(row[:-1]) + row[-1] + endings[record["predicted"]]
            yield line + "".join(self._additions(record, classes)) if adds else line
            if "explanation" in record:
                yield from neighbours.lines(record["explanation"])

    def _arrival(self, training: Iterable[Mapping[str, str]]) -> dict[str, int]:
        used = list(map(feature, self._settings.metrics))
        arrival: dict[str, int] = {}
        for row in training if "n" in self._reports else ():
            for name in used:
                arrival.setdefault(row[name], len(arrival))
        return arrival

    def _additions(self, record: Record, classes: Classes) -> Iterator[str]:
        reports = self._reports
        if "cf" in reports or "db" in reports:
            votes = self._normalised(record["scores"], classes.names)
            if "cf" in reports:
                yield f" [{votes.get(record['predicted'], 0):g}]"
            if "db" in reports:
                yield " " + classes.distribution(votes)
        if "di" in reports:
            yield f"        {record['distance']:#.14g}"
        if "md" in reports:
            settings, q = self._settings, int(self._settings.flags.get("-q", "0"))
            depth, leaf = match_depth(record, self._model, q, len(settings.metrics), settings.width)
            yield f" {depth}:{'L' if leaf else 'N'}"


def match_depth(record: Record, model: str, q: int, used: int, width: int) -> tuple[int, bool]:
    """Where IB1 had the last word, TiMBL reports a leaf, and counts ignored features in."""
    depth = record.get("depth", 0)
    if model == "igtree":
        return depth, record["leaf"]
    if model == "tribl" and depth < q:
        return depth, False
    return depth if model == "tribl2" and depth < used else width, True
