"""How much accuracy a feature is worth: what a model loses without it, or with it shuffled."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Bools, Floats, Ints, Ragged, blocks, offsets_of
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Column
from exemplar_store.core.vocabulary import Items
from exemplar_store.evaluation.protocols import Split, Trial, shuffled
from exemplar_store.evaluation.running import Runner
from exemplar_store.evaluation.statistics import Z
from exemplar_store.intake import arguments
from exemplar_store.models.discrimination.settings import saliences
from exemplar_store.models.options import quoted
from exemplar_store.models.spec import Spec
from exemplar_store.reports.figures import Bars, Figure, Series
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table
from exemplar_store.studies.estimates import (
    Estimate,
    checked_repeats,
    entries_of,
    stream,
)
from exemplar_store.studies.protocol import Protocol, check_keywords
from exemplar_store.studies.study import Study

if TYPE_CHECKING:
    from exemplar_store.models.discrimination.network import Network

# One fit serves as many permuted items as have this many values between them.
_VALUES_AT_ONCE = 2_000_000


class Worth(NamedTuple):
    feature: str
    accuracy: float
    """Without the feature, or with it permuted."""
    loss: float
    low: float | None
    high: float | None
    """A 95% interval for the loss, or None if only one entry was tested."""
    sd: float | None
    """Between permutations, if there are several."""


@dataclass(frozen=True)
class Importance(Result):
    revision: int
    model: str
    protocol: str
    permuted: bool
    n: int
    accuracy: float
    """With every feature as it is."""
    features: list[Worth] = field(repr=False)
    """The greatest loss first."""

    def summary(self) -> list[str]:
        return [f"With every feature, the accuracy is {self.accuracy:.2%} on {self.n:,} items."]

    def tables(self) -> list[Table]:
        end = -1 if self.features[0].sd is None else None
        return [
            Table(
                "importance",
                self._title(),
                Worth._fields[:end],
                [worth[:end] for worth in self.features],
                "low and high bound a 95% interval for the loss on the test items.",
                formats=dict.fromkeys(Worth._fields[1:], ".2%"),
            )
        ]

    def figures(self) -> list[Figure]:
        names, _, loss, low, high, _ = zip(*self.features, strict=True)
        remark = f"Whiskers are 95% intervals. {self.model.partition(':')[0]} scores "
        return [
            Bars(
                "importance",
                self._title(),
                [Series("", names, loss, low, high)],
                note=self.caption(f"{remark}{self.accuracy:.2%} with every feature."),
                y_label="Loss of accuracy",
                percent=True,
            )
        ]

    def _title(self) -> str:
        return f"Accuracy lost when a feature is {'permuted' if self.permuted else 'left out'}"


def importance(
    access: Access,
    model: str,
    *,
    permute: bool = False,
    repeats: int | None = None,
    as_of: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Importance:
    """Fit the model without each feature, or `permute` its values among the test items.

    The split is by default ten folds, and takes the options of `evaluate`.
    """
    check_keywords(importance, options)
    runner, permute = Runner(jobs, cluster), arguments.flag("permute", permute)
    protocol = Protocol.of(options, {"folds": 10}, seeded=permute)
    if repeats is not None and not permute:
        raise InputError("--repeats is for --permute. Leaving a feature out draws nothing.")
    repeats = checked_repeats(5 if repeats is None else repeats)
    study = Study.load(access, [model], protocol, as_of)
    if permute and not protocol.in_sample:
        study = study.with_test_sets("--permute")
    rows, text = np.concatenate([split.rows for split in study.splits]), str(protocol)
    if permute:
        text += f"; {repeats} permutation{'s' * (repeats > 1)}, seed {protocol.seed}"
        whole, *others = _permuting(study, repeats, runner)
    else:
        whole, *others = _leaving_out(study, runner)

    base, found = Estimate.of(study, rows, whole), []
    for feature, right in zip(study.specs[0].features, others, strict=True):
        rest = Estimate.of(study, rows, right)
        loss = base.accuracy - rest.accuracy
        reach = _reach(study, rows, whole[0] - right.mean(axis=0) - loss)
        low, high = (None, None) if reach is None else (loss - reach, loss + reach)
        found.append(Worth(feature.name, rest.accuracy, loss, low, high, rest.sd))
    found.sort(key=lambda worth: -worth.loss)
    return Importance(study.revision, str(study.specs[0]), text, permute, *base[:2], found)


def _reach(study: Study, rows: Ints, deviations: Floats) -> float | None:
    """Half the normal interval of a mean of paired differences, with each entry as one draw."""
    weights = study.weights[rows]
    sums = np.bincount(entries_of(study, rows), weights * deviations) / weights.sum()
    if len(sums) < 2:
        return None
    variance = float(np.square(sums).sum()) * len(sums) / (len(sums) - 1)
    return Z * float(np.sqrt(variance))


def _leaving_out(study: Study, runner: Runner) -> list[Bools]:
    """For the whole model and then for each feature, one line of whether each row was right."""
    spec = study.specs[0]
    specs = [spec, *(_without(study, spec, feature) for feature in spec.features)]
    cells = list(product(range(len(study.splits)), range(len(specs))))
    right = runner.map(_run, (study, specs), cells, "Leaving features out")
    return [np.concatenate(right[place :: len(specs)])[None] for place in range(len(specs))]


def _without(study: Study, spec: Spec, feature: Column) -> Spec:
    """The same options, without any term that reads the feature."""
    if not (terms := tuple(term for term in spec.terms if feature not in term)):
        raise InputError(f"Without {feature.name!r} the model has no feature. Use --permute.")
    read = {each for term in terms for each in term}
    rest = replace(spec, terms=terms, features=tuple(filter(read.__contains__, spec.features)))
    if "alphas" not in spec.options:
        return rest
    # The saliences of the feature's own cues go with it.
    plain = replace(rest, options={**spec.options, "alphas": ""})
    cues = set(
        cast("Network", plain.classifier(study.memory(spec, Split(np.arange(0))))).cues.names
    )
    kept = (f"{quoted(cue)}:{rate}" for cue, rate in saliences(spec["alphas"]) if cue in cues)
    return replace(rest, options={**spec.options, "alphas": "|".join(kept)})


def _run(shared: tuple[Study, list[Spec]], cell: tuple[int, int]) -> Bools:
    (study, specs), (split, place) = shared, cell
    return study.run(specs[place], study.splits[split]).right


def _permuting(study: Study, repeats: int, runner: Runner) -> list[Bools]:
    """As `_leaving_out`, with a line for each repeat."""
    features = study.specs[0].features
    variants = [(None, 0), *product(features, range(repeats))]
    lengths = study.items.values.lengths
    largest = max(int(lengths[split.rows].sum()) for split in study.splits)
    batches = [
        variants[batch[0] : batch[-1] + 1]
        for batch in blocks(len(variants), _VALUES_AT_ONCE // largest)
    ]
    cells = list(product(range(len(study.splits)), batches))
    found = runner.map(_run_permuted, study, cells, "Permuting features")
    right = np.vstack([np.hstack(found[place :: len(batches)]) for place in range(len(batches))])
    return [right[:1], *np.split(right[1:], len(features))]


def _run_permuted(study: Study, cell: tuple[int, list[tuple[Column | None, int]]]) -> Bools:
    """Values move among the rows of all the splits, so that a small fold mixes them as well."""
    items, (place, variants) = study.items, cell
    spec, split = study.specs[0], study.splits[place]
    tested = np.sort(np.concatenate([each.rows for each in study.splits]))
    own, parts, donors = items.take(split.rows), [], {}
    for feature, repeat in variants:
        if repeat not in donors:
            order = np.argsort(shuffled(len(tested), stream(study, repeat)))
            donors[repeat] = items.take(tested[order[np.searchsorted(tested, split.rows)]])
        parts.append(_swapped(study, own, donors[repeat], feature) if feature else own.values)
    values = Ragged.stack(parts)
    distinct, chosen = np.unique(values.first_equals(), return_inverse=True)
    mixed, rows = Items(values.take(distinct), items.novel), np.tile(split.rows, len(variants))
    marks = study.mark(spec, Trial(study.memory(spec, split), mixed, rows, chosen))
    return marks.right.reshape(len(variants), -1)


def _swapped(study: Study, own: Items, donors: Items, feature: Column) -> Ragged:
    """Each item with its donor's value of one feature, or its donor's whole set."""
    both = Items(Ragged.stack([own.values, donors.values]), own.novel)
    columns = both.columns(study.vocabulary)[both.dense(study.vocabulary).values]
    given, owners = np.divmod(both.values.owners, own.values.size)
    kept = np.flatnonzero((columns == feature.id) == given)
    # An item lists its values in the order of the layout's columns.
    ids = [column.id for column in study.layout.coded]
    ranks = np.argsort(ids)[np.searchsorted(np.sort(ids), columns[kept])]
    order = kept[np.lexsort((ranks, owners[kept]))]
    lengths = np.bincount(owners[kept], minlength=own.values.size)
    return Ragged(offsets_of(lengths), both.values.values[order])
