"""The points of a curve, and the tables and figures that show them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from exemplar_store.reports.figures import Figure, Lines, Series
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table
from exemplar_store.studies.naming import with_models

# The title and the axis of each kind of curve.
_KINDS = {
    "size": ("by training size", "Entries in the training set"),
    "remember": ("under imperfect memory", "Chance that a token is remembered"),
    "arrived": ("over the order of arrival", "Rows that have arrived"),
}
_PERCENT = dict.fromkeys(("accuracy", "low", "high", "sd", "so_far"), ".2%") | {"remember": "g"}


class Point(NamedTuple):
    model: str
    outcome: str | None
    """None for all the outcomes together."""
    x: int | float
    n: int
    accuracy: float
    low: float
    high: float
    sd: float | None


class Weight(NamedTuple):
    model: str
    feature: str
    size: int
    weight: float
    """The mean over the training sets of this size."""
    least: float
    most: float


T = TypeVar("T", Point, Weight)


@dataclass(frozen=True)
class Curve(Result):
    revision: int
    models: list[str]
    names: list[str]
    """What the points call the models."""
    protocol: str
    over: str
    """What a point's x is: `size`, `remember` or `arrived`."""
    repeats: int
    block: int | None
    points: list[Point] = field(repr=False)
    outcomes: list[Point] = field(repr=False)
    weights: list[Weight] = field(repr=False)

    def summary(self) -> list[str]:
        if self.over != "arrived":
            return []
        last = {p.model: so_far for p, so_far in zip(self.points, self._so_far(), strict=True)}
        n = sum(point.n for point in self.points) // len(last)
        return [
            f"{name} predicted {share:.2%} of {n:,} new entries." for name, share in last.items()
        ]

    def facts(self) -> list[tuple[str, str]]:
        return with_models(super().facts(), self.names)

    def tables(self) -> list[Table]:
        title, note = _KINDS[self.over][0], self._note()
        # Without repeats, there is no spread between them.
        end = None if self.repeats > 1 else -1
        scores = [self.over, *Point._fields[3:end]]
        columns, rows = ["model", *scores], [[p.model, *p[2:end]] for p in self.points]
        if self.over == "arrived":
            columns.append("so_far")
            rows = [[*row, so_far] for row, so_far in zip(rows, self._so_far(), strict=True)]
        tables = [
            Table("curve", f"Accuracy {title}", columns, rows, note, formats=_PERCENT),
            Table(
                "outcomes",
                f"Accuracy of each outcome {title}",
                ["model", "outcome", *scores],
                [point[:end] for point in self._commonest_first()],
                note,
                formats=_PERCENT,
                detail=True,
            ),
        ]
        if self.weights:
            note = "The mean, least and most over the training sets of each size."
            title = f"Feature weights {title}"
            tables.append(Table("weights", title, Weight._fields, self.weights, note, detail=True))
        return tables

    def figures(self) -> list[Figure]:
        title = _KINDS[self.over][0]
        overall = [
            Series(name, xs, accuracy, low, high)
            for (name, _), own in _grouped(self.points, lambda p: (p.model, ""))
            for xs, _, accuracy, low, high, _ in [zip(*(p[2:] for p in own), strict=True)]
        ]
        remark = f"Bands are 95% intervals for {self._varying()}."
        figures = [self._lines("curve", f"Accuracy {title}", overall, "Accuracy", remark)]
        outcomes = [
            Series(outcome, [p.x for p in own], [p.accuracy for p in own], panel=name)
            for (name, outcome), own in _grouped(
                self._commonest_first(), lambda p: (p.model, p.outcome or "")
            )
        ]
        if outcomes:
            heading = f"Accuracy of each outcome {title}"
            figures.append(self._lines("outcomes", heading, outcomes, "Accuracy"))
        weights = [
            Series(feature, [w.size for w in own], [w.weight for w in own], panel=name)
            for (name, feature), own in _grouped(self.weights, lambda w: (w.model, w.feature))
        ]
        if weights:
            weights.sort(key=lambda one: (self.names.index(one.panel), -(one.y[-1] or 0)))
            figures.append(self._lines("weights", f"Feature weights {title}", weights, "Weight"))
        return figures

    def _lines(
        self, name: str, title: str, series: list[Series], y_label: str, remark: str = ""
    ) -> Figure:
        xs, percent = [point.x for point in self.points], y_label == "Accuracy"
        return Lines(
            name,
            title,
            series,
            note=self.caption(remark),
            x_label=_KINDS[self.over][1],
            y_label=y_label,
            percent=percent,
            same_scale=percent,
            log_x=self.over == "size" and max(xs) >= 50 * min(xs),
        )

    def _note(self) -> str:
        note = f"low and high bound a 95% interval for {self._varying()}."
        if self.over == "arrived":
            return f"Each line scores the new entries since the line above; {note}"
        if self.repeats > 1:
            return f"{note} sd is between the draws."
        return f"{note} With --repeats it allows for the draw too."

    def _varying(self) -> str:
        return "the test items" + f" and the {self.repeats} draws" * (self.repeats > 1)

    def _so_far(self) -> list[float]:
        """For each point, the accuracy over it and those before it."""
        totals: dict[str, tuple[int, float]] = {}
        shares = []
        for point in self.points:
            n, correct = totals.get(point.model, (0, 0))
            n, correct = totals[point.model] = (
                n + point.n,
                correct + round(point.n * point.accuracy),
            )
            shares.append(correct / n)
        return shares

    def _commonest_first(self) -> list[Point]:
        sizes: Counter[str | None] = Counter()
        for point in self.outcomes:
            sizes[point.outcome] += point.n
        return sorted(
            self.outcomes, key=lambda p: (self.names.index(p.model), -sizes[p.outcome], p.outcome)
        )


def _grouped(
    points: Sequence[T], key: Callable[[T], tuple[str, str]]
) -> Iterable[tuple[tuple[str, str], list[T]]]:
    groups: dict[tuple[str, str], list[T]] = {}
    for point in points:
        groups.setdefault(key(point), []).append(point)
    return groups.items()
