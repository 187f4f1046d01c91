"""Learning curves: accuracy against the size, the reliability or the age of a memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.errors import InputError, LimitError
from exemplar_store.evaluation.running import Runner
from exemplar_store.intake import arguments
from exemplar_store.models.spec import Spec
from exemplar_store.studies import growth
from exemplar_store.studies.estimates import Estimate, checked_repeats
from exemplar_store.studies.growth import ALL, Step
from exemplar_store.studies.naming import Models, named
from exemplar_store.studies.points import Curve, Point, Weight
from exemplar_store.studies.protocol import Protocol, check_keywords, flag
from exemplar_store.studies.study import Study

__all__ = ["MOST_POINTS", "Curve", "curve"]

MOST_POINTS = 1_000


def curve(
    access: Access,
    models: Models,
    *,
    sizes: Iterable[int | str] | None = None,
    remember: Iterable[float] | None = None,
    arrival: bool = False,
    block: int | None = None,
    repeats: int = 1,
    as_of: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Curve:
    """By default over nested training sets, with a fifth of the entries held out as the test set.

    `remember` lists chances of remembering a token instead. `arrival` predicts each new entry from
    the rows before it. The other options are those of `evaluate`.
    """
    check_keywords(curve, options)
    runner, repeats, texts = Runner(jobs, cluster), checked_repeats(repeats), named(models)
    ends = None if sizes is None else list(map(_size, _listed("sizes", sizes)))
    chances = None if remember is None else list(map(_chance, _listed("remember", remember)))
    if arrival := arguments.flag("arrival", arrival):
        protocol = _for_arrival(options, remember=chances, repeats=repeats > 1)
    elif block is not None:
        raise InputError("--block is for --arrival.")
    elif ends and chances:
        raise InputError("Choose one of --sizes and --remember.")
    else:
        protocol = Protocol.of(options, {"holdout": 0.2}, seeded=True)
    if (block := arguments.whole_or_none("block", block)) is not None and block < 1:
        raise InputError("--block must be 1 or more.")

    study = Study.load(access, list(texts.values()), protocol, as_of)
    names, text = list(texts), str(protocol)
    draws = f"{repeats} draws" if repeats > 1 else "one draw"
    if arrival:
        block = growth.block_for(study, block)
        over, steps = "arrived", growth.by_arrival(study, ends, block, runner)
        pace = "row by row" if block == 1 else f"in blocks of {block:,} rows"
        text = f"predict then learn, {pace}{text.removeprefix(protocol.split)}"
    elif chances:
        over, steps = "remember", growth.by_memory(study, chances, repeats, runner)
        text += f"; {draws} of what is forgotten, seed {protocol.seed}"
    else:
        over, steps = "size", growth.by_size(study, ends, repeats, runner)
        text += f"; {draws} of nested training sets, seed {protocol.seed}"
    points = [
        point
        for place, (name, spec) in enumerate(zip(names, study.specs, strict=True))
        for step in steps
        for point in _points(study, name, spec, step, place)
    ]
    return Curve(
        revision=study.revision,
        models=list(map(str, study.specs)),
        names=names,
        protocol=text,
        over=over,
        repeats=repeats,
        block=block,
        points=[point for point in points if point.outcome is None],
        outcomes=[point for point in points if point.outcome is not None],
        weights=list(_weights(names, steps)),
    )


def _points(study: Study, name: str, spec: Spec, step: Step, place: int) -> Iterator[Point]:
    rows, right = step.rows, step.right[place]
    yield Point(name, None, step.x, *Estimate.of(study, rows, right))
    # A row with several right outcomes belongs to none of them.
    cells = study.rows.batch.columns[study.layout.outcome.name].take(rows)
    observed, single = study.key.of_outcomes(rows, cells, spec)
    observed, order = study.key.merged(observed), np.flatnonzero(single)
    order = order[np.argsort(observed.codes[order], kind="stable")]
    for own in np.split(order, np.flatnonzero(np.diff(observed.codes[order])) + 1):
        if len(own):
            outcome = observed.texts[observed.codes[own[0]]]
            yield Point(name, outcome, step.x, *Estimate.of(study, rows[own], right[:, own]))


def _weights(names: list[str], steps: list[Step]) -> Iterator[Weight]:
    for place, name in enumerate(names):
        for step in steps:
            found: dict[str, list[float]] = {}
            for weights in step.weights:
                for feature, weight in weights[place].items():
                    found.setdefault(feature, []).append(weight)
            for feature, each in found.items():
                yield Weight(name, feature, int(step.x), float(np.mean(each)), min(each), max(each))


def _for_arrival(options: dict[str, Any], **own: object) -> Protocol:
    protocol = Protocol.of(options, seeded=True)
    unused = own | {
        "loo": options.get("loo"),
        **{name: getattr(protocol, name) for name in ("folds", "holdout", "test", "in_sample")},
        **{name: getattr(protocol, name) for name in ("fold_column", "fold_file", "group", "seed")},
        "score_by": protocol.score_by != "row",
    }
    for name in (name for name, given in unused.items() if given):
        raise InputError(
            f"--arrival tests each new entry once, on the rows before it, so {flag(name)} does "
            "not apply. Leave it out."
        )
    return protocol


def _listed(name: str, values: object) -> list[object]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    listed = list(islice(values, MOST_POINTS + 1))
    if not listed:
        raise InputError(f"--{name} needs at least one value.")
    if len(listed) > MOST_POINTS:
        raise LimitError(f"A curve has at most {MOST_POINTS:,} points. Give --{name} fewer.")
    return listed


def _size(value: object) -> int | str:
    if value == ALL:
        return ALL
    if (size := arguments.whole("sizes", value)) < 1:
        raise InputError("--sizes must be 1 or more.")
    return size


def _chance(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"--remember takes chances above 0 and up to 1, not {value!r}.")
    return float(value)
