"""TiMBL's statistics and its files of weights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log2
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from exemplar_store.core.errors import InputError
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
    result: "Evaluation", classes: Sequence[str], exact_matches: int, reports: frozenset[str]
) -> Iterator[str]:
    scored = [_Class.of(name, result) for name in classes] if reports & {"as", "cs", "cm"} else []
    if "cs" in reports:
        yield "Scores per Value Class:"
        yield "class  |\tTP\tFP\tTN\tFN\tprecision\trecall(TPR)\tFPR\t\tF-score\t\tAUC"
        for name, own in zip(classes, scored, strict=True):
            counts = "".join(f"   \t{count}" for count in own.counts)
            figures = (" \t (nan)\t" if f is None else f" \t{f:.5f}" for f in own.figures)
            yield f"{name:>6} | {counts}{''.join(figures)}"
    for title, place in (("F-Score beta=1", 3), ("AUC", 4)) if scored else ():
        known = [(own.size, f) for own in scored if (f := own.figures[place]) is not None]
        micro = sum(size * figure for size, figure in known) / result.n
        macro = fmean(figure for _, figure in known) if known else float("nan")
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


def weights_file(
    outcomes: Mapping[str, int], weights: Mapping[str, Mapping[int, float]], width: int
) -> Iterator[str]:
    size = sum(outcomes.values())
    yield f"# DB Entropy: {abs(sum(n / size * log2(n / size) for n in outcomes.values())):g}"
    yield f"# Classes: {len(outcomes)}"
    yield f"# Lines of data: {size}"
    for name, own in weights.items():
        yield from (f"# {name}", "# Fea.\tWeight")
        for number in range(1, width + 1):
            yield f"{number}\t{own[number]:.15g}" if number in own else f"{number}\tIgnore"
        yield "#"


def read_weights(text: str, section: str, numbers: Sequence[int]) -> dict[int, float]:
    """Read one section of such a file, or a file that is just lines of number and weight."""
    _, *parts = re.split(r"(?m)^#\s*(nw|gr|ig|sv|x2)\s*$", text)
    text = dict(zip(parts[::2], parts[1::2], strict=True)).get(section, "") if parts else text
    pairs = re.findall(
        r"(?m)^\s*([0-9]{1,9})\s+(Ignore|[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*$", text
    )
    weights = {int(number): 0 if weight == "Ignore" else float(weight) for number, weight in pairs}
    for number in numbers:
        if number not in weights:
            raise InputError(f"The file of -w has no {section} weight for feature {number}.")
    return {number: weights[number] for number in numbers}


def _confusion(result: "Evaluation", classes: Sequence[str]) -> Iterator[str]:
    yield "Confusion Matrix:"
    yield " " * 8 + "".join(f"{name:>6} " for name in classes)
    yield " " * 8 + "-" * 7 * len(classes)
    rows = {name: [result.confusion.get(name, {})] for name in classes}
    unknown = [row for name, row in result.confusion.items() if name not in rows]
    for name, own in (*rows.items(), (_UNKNOWN, unknown)):
        counts = (sum(row.get(predicted, 0) for row in own) for predicted in classes)
        yield f"{name:>6} | " + "".join(f"{count:6} " for count in counts)
