"""TiMBL's statistics of a test."""

from collections.abc import Iterator, Mapping
from math import nan
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from exemplar_store.evaluation.statistics import share

if TYPE_CHECKING:
    from exemplar_store.queries.evaluating import Evaluation

_UNKNOWN = "-*-"


class _Class(NamedTuple):
    counts: tuple[int, int, int, int]
    """True and false positives, then true and false negatives."""
    size: int
    figures: tuple[float | None, ...]
    """Precision, recall, the false positive rate, F and the area under the curve."""

    @classmethod
    def of(cls, name: str, result: "Evaluation") -> "_Class":
        confusion = result.confusion
        hits, size = confusion.get(name, {}).get(name, 0), sum(confusion.get(name, {}).values())
        false = sum(row.get(name, 0) for row in confusion.values()) - hits
        precision, recall = share(hits, hits + false), share(hits, size)
        rate = share(false, result.n - size)
        f_score = 2 * precision * recall / (precision + recall) if precision and recall else None
        area = None if recall is None or rate is None else (1 + recall - rate) / 2
        counts = (hits, false, result.n - size - false, size - hits)
        return cls(counts, size, (precision, recall, rate, f_score, area))


def statistics(
    result: "Evaluation", classes: Mapping[str, str], exact_matches: int, reports: frozenset[str]
) -> Iterator[str]:
    """`classes` has those of the training data, in order, each with its name as printed."""
    scored = [_Class.of(name, result) for name in classes] if reports & {"as", "cs", "cm"} else []
    if "cs" in reports:
        yield "Scores per Value Class:"
        yield "class  |\tTP\tFP\tTN\tFN\tprecision\trecall(TPR)\tFPR\t\tF-score\t\tAUC"
        for name, own in zip(classes.values(), scored, strict=True):
            counts = "".join(f"   \t{count}" for count in own.counts)
            figures = (" \t (nan)\t" if f is None else f" \t{f:.5f}" for f in own.figures)
            yield f"{name:>6} | {counts}{''.join(figures)}"
    for title, place in (("F-Score beta=1", 3), ("AUC", 4)) if scored else ():
        known = [(own.size, f) for own in scored if (f := own.figures[place]) is not None]
        # Items of a class that the training data lacks do not count here.
        micro = sum(size * f for size, f in known) / (sum(own.size for own in scored) or nan)
        macro = fmean(figure for _, figure in known) if known else nan
        yield f"{title + ', microav:':25}{micro:f}"
        yield f"{title + ', macroav:':25}{macro:f}"
    exact = f", of which {exact_matches} exact matches " if exact_matches else ""
    yield f"overall accuracy:        {result.accuracy:f}  ({result.correct}/{result.n}){exact}"
    if "cm" in reports:
        yield from ["", *_confusion(result, classes)]


def percentage(result: "Evaluation") -> list[str]:
    return [
        f"{100 * result.accuracy:g}",
        f"tested {result.n} lines ",
        f"correct {result.correct} lines ",
    ]


def _confusion(result: "Evaluation", classes: Mapping[str, str]) -> Iterator[str]:
    yield "Confusion Matrix:"
    yield " " * 8 + "".join(f"{name:>6} " for name in classes.values())
    yield " " * 8 + "-" * 7 * len(classes)
    rows = [(shown, [result.confusion.get(name, {})]) for name, shown in classes.items()]
    unknown = [row for name, row in result.confusion.items() if name not in classes]
    for name, own in (*rows, (_UNKNOWN, unknown)):
        counts = (sum(row.get(predicted, 0) for row in own) for predicted in classes)
        yield f"{name:>6} | " + "".join(f"{count:6} " for count in counts)
