"""The memories along a curve: nested training sets, forgetful ones, and the memory as it grew."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, product, takewhile
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints
from exemplar_store.core.errors import InputError, LimitError
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.evaluation.protocols import Split, shuffled
from exemplar_store.evaluation.running import Runner
from exemplar_store.models.spec import Spec
from exemplar_store.studies.estimates import stream
from exemplar_store.studies.study import Study

ALL = "all"
MOST_BLOCKS = 50_000
_USUAL_BLOCKS = 500
_BLOCKS_IN_A_CELL = 20
_WINDOWS = 20


class Step(NamedTuple):
    """How the models did at one point of a curve."""

    x: int | float
    rows: Ints
    right: Bools
    """By model, repeat and row."""
    weights: Sequence[Sequence[dict[str, float]]] = ()
    """By training set and model, the weight of each feature."""


class _Cell(NamedTuple):
    x: int | float
    repeat: int
    split: int


class _Tested(NamedTuple):
    right: Bools
    """By model and row."""
    weights: Sequence[dict[str, float]] = ()


def by_size(
    study: Study, sizes: Sequence[int | str] | None, repeats: int, runner: Runner
) -> list[Step]:
    """Train on the first entries of a shuffled order, so that each set holds the smaller ones."""
    study = study.with_test_sets("A learning curve")
    totals = [len(_entries(study, split)) for split in study.splits]
    least, most = min(totals), max(totals)
    if sizes is None:
        sizes = [*takewhile(lambda size: 1.2 * size < least, _round_numbers(least // 1000)), ALL]
    for size in (size for size in sizes if isinstance(size, int) and size > least):
        raise InputError(
            f"--sizes asks for {size:,} entries, but the split ({study.protocol.split}) leaves "
            f"{least:,} to train on. Ask for fewer, or write `all` for the last size."
        )
    # Where folds differ in size, `all` is the whole of each.
    xs = sorted({size if isinstance(size, int) else most for size in sizes})
    cells = [_Cell(*cell) for cell in product(xs, range(repeats), range(len(totals)))]
    return _steps(study, xs, runner.map(_of_size, study, cells, "Learning"))


def by_memory(study: Study, chances: Sequence[float], repeats: int, runner: Runner) -> list[Step]:
    """Remember each token with some chance."""
    for spec in study.specs:
        if spec.options.get("remember", "1") != "1":
            raise InputError("--remember sets the model's remember=. Leave it out of --model.")
        if spec.name != "aml" or study.protocol.in_sample:
            study = study.with_test_sets(f"With --remember, {spec.name}")
    xs = sorted(set(chances))
    cells = [_Cell(*cell) for cell in product(xs, range(repeats), range(len(study.splits)))]
    return _steps(study, xs, runner.map(_forgetting, study, cells, "Forgetting"))


def block_for(study: Study, asked: int | None) -> int:
    """How many rows are predicted before they are all learned."""
    rows = len(study.exemplars)
    if asked is None:
        return next(size for size in _round_numbers(1) if size * _USUAL_BLOCKS >= rows)
    if rows > asked * MOST_BLOCKS:
        raise LimitError(
            f"--block {asked} would fit each model more than {MOST_BLOCKS:,} times. Use --block "
            f"{-(-rows // MOST_BLOCKS)} or more."
        )
    return asked


def by_arrival(
    study: Study, ends: Sequence[int | str] | None, block: int, runner: Runner
) -> list[Step]:
    """Predict each new entry from the blocks before its own. A step covers the rows up to `x`."""
    size = len(study.exemplars)
    if ends is None:
        width = next(n for n in _round_numbers(2 * block) if n * _WINDOWS >= size)
        ends = [*range(width, size - width // 2, width), ALL]
    xs = sorted({end if isinstance(end, int) else size for end in ends})
    if xs[-1] > size:
        raise InputError(
            f"--sizes asks for {xs[-1]:,} rows, but there are {size:,}. Ask for fewer, or write "
            "`all` for the last size."
        )
    rows = np.flatnonzero(study.weights * (study.exemplars.entries == np.arange(size)))
    rows = rows[(block <= rows) & (rows < xs[-1])]
    if not len(rows):
        raise InputError(
            f"No new entry arrives after the first block of {block:,}, so there is nothing to "
            f"predict. Ingest more{', or use a smaller --block' * (block > 1)}."
        )
    blocks: list[Ints] = np.split(rows, np.flatnonzero(np.diff(rows // block)) + 1)
    cells = [
        (block, blocks[first : first + _BLOCKS_IN_A_CELL])
        for first in range(0, len(blocks), _BLOCKS_IN_A_CELL)
    ]
    right = np.hstack(runner.map(_arriving, study, cells, "Predicting, then learning"))
    bounds = np.searchsorted(rows, [0, *xs])
    return [
        Step(x, rows[start:end], right[:, None, start:end])
        for x, start, end in zip(xs, bounds[:-1], bounds[1:], strict=True)
        if start < end
    ]


def _steps(study: Study, xs: Sequence[int | float], tested: list[_Tested]) -> list[Step]:
    rows = np.concatenate([split.rows for split in study.splits])
    each, steps = len(tested) // len(xs), []
    for place, x in enumerate(xs):
        own = tested[place * each : (place + 1) * each]
        right = np.hstack([part.right for part in own]).reshape(len(study.specs), -1, len(rows))
        steps.append(Step(x, rows, right, [part.weights for part in own if part.weights]))
    return steps


def _of_size(study: Study, cell: _Cell) -> _Tested:
    split, exemplars = study.splits[cell.split], study.exemplars
    entries = _entries(study, split)
    keys = shuffled(len(exemplars), stream(study, cell.repeat, cell.split))[entries]
    chosen = entries[np.argsort(keys)[: int(cell.x)]]
    split = study.remembering(split, np.flatnonzero(np.isin(exemplars.entries, chosen)))
    weights = [_feature_weights(study, spec, split) for spec in study.specs]
    return _Tested(_right(study, split), weights)


def _forgetting(study: Study, cell: _Cell) -> _Tested:
    split, right = study.splits[cell.split], []
    for spec in study.specs:
        if spec.name == "aml":
            seed = int(spec["seed"]) + study.protocol.seed + cell.repeat
            forgetful = {"remember": repr(cell.x).removesuffix(".0"), "seed": str(seed)}
            marks = study.run(replace(spec, options={**spec.options, **forgetful}), split)
        else:
            (trial,) = study.trials(spec, split)
            marks = study.mark(spec, replace(trial, memory=_thinned(study, spec, cell)))
        right.append(marks.right)
    return _Tested(np.array(right))


def _thinned(study: Study, spec: Spec, cell: _Cell) -> Snapshot:
    """Each token stays with AML's chance, but one draw serves all the items."""
    exemplars = study.exemplars_for(spec, study.remembered(study.splits[cell.split]))
    # `RandomState`, unlike `Generator`, draws the same in every NumPy.
    random = np.random.RandomState(np.random.PCG64(stream(study, cell.repeat, cell.split)))
    frequency = random.binomial(exemplars.frequency, cell.x)
    if not frequency.any():
        raise InputError(f"--remember {cell.x:g} leaves {spec.name} with no exemplar. Raise it.")
    return Snapshot.of_exemplars(replace(exemplars, frequency=frequency).take(frequency > 0))


def _arriving(study: Study, cell: tuple[int, list[Ints]]) -> Bools:
    block, blocks = cell
    size = len(study.exemplars)
    splits = (Split(rows, np.arange(rows[0] // block * block, size)) for rows in blocks)
    return np.hstack([_right(study, split) for split in splits])


def _right(study: Study, split: Split) -> Bools:
    return np.array([study.run(spec, split).right for spec in study.specs])


def _feature_weights(study: Study, spec: Spec, split: Split) -> dict[str, float]:
    from exemplar_store.models.mbl.ib1 import IB1

    if spec.options.get("weighting", "none") == "none":
        return {}
    model = spec.classifier(study.memory(spec, split))
    assert isinstance(model, IB1)
    return model.named_weights()


def _entries(study: Study, split: Split) -> Ints:
    return np.unique(study.exemplars.entries[study.remembered(split)])


def _round_numbers(least: int) -> Iterator[int]:
    """1, 2, 5, 10, 20 and so on."""
    numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return (number for number in numbers if number >= least)
