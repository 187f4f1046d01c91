"""Running models through a study's splits, and scoring them."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.errors import InputError
from exemplar_store.evaluation import statistics
from exemplar_store.evaluation.likelihood import histogram, likelihood
from exemplar_store.evaluation.protocols import Split
from exemplar_store.evaluation.running import Runner
from exemplar_store.evaluation.statistics import Crosstab, Gain, Score
from exemplar_store.intake import arguments
from exemplar_store.models.spec import Spec
from exemplar_store.queries.evaluating import NOT_KEPT, Evaluation
from exemplar_store.queries.predictions import Predictions, outcomes_shown
from exemplar_store.studies.marks import Asked, Marks
from exemplar_store.studies.protocol import Protocol, check_keywords
from exemplar_store.studies.study import Study


class Entrant(NamedTuple):
    name: str
    spec: Spec
    study: Study


def evaluate(
    access: Access,
    model: str,
    *,
    likelihood: bool = False,
    predictions: bool | None = None,
    explain: bool = False,
    top: int | str | None = None,
    as_of: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Evaluation:
    check_keywords(evaluate, options)
    started, runner = perf_counter(), Runner(jobs, cluster)
    asked = asking(runner, arguments.flag("likelihood", likelihood), predictions, top, explain)
    study = Study.load(access, [model], Protocol.of(options), as_of, lean=not (explain or cluster))
    entrant = Entrant(study.specs[0].name, study.specs[0], study)
    return evaluated([entrant], runner, asked, top, started)[0][0]


def asking(
    runner: Runner,
    probabilities: bool,
    predictions: bool | None,
    top: int | str | None,
    explain: bool = False,
) -> Asked:
    """Predictions are kept unless they would have to come from a cluster, where they cost."""
    outcomes_shown(top, 0)
    if explain and runner.cluster:
        raise InputError("Explanations cannot come from a --cluster. Use --jobs instead.")
    kept = not runner.cluster if predictions is None else arguments.flag("predictions", predictions)
    return Asked(True, probabilities, kept, explain)


def evaluated(
    entrants: Sequence[Entrant], runner: Runner, asked: Asked, top: int | str | None, started: float
) -> tuple[list[Evaluation], list[Marks]]:
    # Split by split, so that the models meet a snapshot while it is kept.
    numbered = [
        (number, place, part)
        for place, (_, spec, study) in enumerate(entrants)
        for number, split in enumerate(study.splits)
        for part in study.parts(spec, split)
    ]
    cells = [cell[1:] for cell in sorted(numbered, key=lambda cell: cell[0])]
    loading = perf_counter() - started
    parts: list[list[Marks]] = [[] for _ in entrants]
    if runner.cluster and asked.answers:
        found = list(map(pickle.loads, runner.map(_run_far, (entrants, asked), cells)))
    else:
        found = runner.map(_run, (entrants, asked), cells)
    # Cells that ran side by side share out the time that passed.
    spent = sum(part.load + part.predict for part in found)
    scale = min(1.0, (perf_counter() - started - loading) / spent)
    for (place, _), part in zip(cells, found, strict=True):
        parts[place].append(replace(part, load=part.load * scale, predict=part.predict * scale))
    marks = list(map(Marks.joined, parts))
    pairs = zip(entrants, marks, strict=True)
    return [_scored(entrant, own, top, loading) for entrant, own in pairs], marks


def _run(shared: tuple[Sequence[Entrant], Asked], cell: tuple[int, Split]) -> Marks:
    (entrants, asked), (place, split) = shared, cell
    return entrants[place].study.run(entrants[place].spec, split, asked)


def _run_far(shared: tuple[Sequence[Entrant], Asked], cell: tuple[int, Split]) -> bytes:
    """Answers travel with their scores in place of their model. They hold closures too."""
    from cloudpickle import dumps  # type: ignore[import-untyped]

    marks = _run(shared, cell)
    for number, answer in enumerate(marks.answers):
        verdicts = answer.decisions.verdicts(np.arange(answer.items.values.size))
        decisions = replace(answer.decisions, verdicts=verdicts.take)
        marks.answers[number] = answer._replace(decisions=decisions)
    return bytes(dumps(marks))


def _scored(entrant: Entrant, marks: Marks, top: int | str | None, loading: float) -> Evaluation:
    name, spec, study = entrant
    weights, single, key = study.weights[marks.rows], bool(marks.single.all()), study.key
    crosstab = Crosstab.of(key.merged(marks.observed), key.merged(marks.predicted), weights)
    accuracy = crosstab.correct / crosstab.n
    gains = {"lambda": crosstab.lambda_, "tau": crosstab.tau}
    gains = gains if single else dict.fromkeys(gains, Gain())
    assert marks.exact is not None
    rest = weights * ~marks.exact
    fit, folds = None, {}
    if marks.chance is not None and single:
        binary = len({*marks.outcomes, *crosstab.outcomes}) == 2 and not study.layout.inflect
        parameters = marks.parameters if study.protocol.in_sample and not key.merge else None
        # A form's probability is never merged, so neither is the null model's.
        scored = (
            Crosstab.of(marks.observed, marks.predicted, weights)
            if study.layout.inflect
            else crosstab
        )
        fit = likelihood(marks.chance, scored, binary, parameters)
    if study.folds is not None:
        folds = statistics.scores_by(study.folds.take(marks.rows), marks.right, weights)
    size = statistics.effective_size(study.rows.entries[marks.rows], weights)
    return Evaluation(
        revision=study.revision,
        model=str(spec),
        name=name,
        protocol=str(study.protocol),
        n=crosstab.n,
        correct=crosstab.correct,
        accuracy=accuracy,
        interval=statistics.wilson(accuracy, size),
        lambda_=gains["lambda"].saved,
        tau=gains["tau"].saved,
        ties=int(weights[marks.tied].sum()),
        fallbacks=int(weights[marks.fallback].sum()),
        exact_matches=int(weights[marks.exact].sum()),
        accuracy_without_exact_matches=Score(
            int(rest.sum()), int(rest[marks.right].sum())
        ).accuracy,
        seconds={"load": loading + marks.load, "predict": marks.predict},
        gains=gains,
        outcomes=crosstab.by_outcome,
        confusion=crosstab.confusion,
        folds={fold: folds[fold] for fold in sorted(folds, key=statistics.fold_order)},
        unmerged=_unmerged(study, marks, crosstab.outcomes) if key.merge else {},
        likelihood=fit,
        top_probabilities=[] if marks.top is None else histogram(marks.top, weights),
        predictions=_predictions(study, spec, marks, top) if marks.answers else NOT_KEPT,
    )


def _unmerged(study: Study, marks: Marks, order: list[str]) -> dict[str, dict[str, Score]]:
    right = replace(study.key, merge={}).right(marks.observed, marks.predicted)
    scores = statistics.scores_by(marks.observed, right, study.weights[marks.rows])
    found: dict[str, dict[str, Score]] = {name: {} for name in order}
    for name, score in sorted(scores.items(), key=lambda pair: (-pair[1].n, pair[0])):
        found[study.key.merge.get(name, name)][name] = score
    return {name: members for name, members in found.items() if members}


def _predictions(study: Study, spec: Spec, marks: Marks, top: int | str | None) -> Predictions:
    rows, answers = study.rows.batch, marks.answers
    if len(marks.rows) < len(rows):
        rows = rows.take(marks.rows)
        answers = [a._replace(rows=np.searchsorted(marks.rows, a.rows)) for a in answers]
    return Predictions(study.revision, spec, study.layout, study.vocabulary, rows, answers, top)
