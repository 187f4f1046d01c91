"""Running a model under one protocol, and scoring it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from time import perf_counter
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Bools
from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.errors import InputError, ModelError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import task
from exemplar_store.evaluation import protocols
from exemplar_store.evaluation.protocols import Split
from exemplar_store.evaluation.statistics import Agreement, OutcomeScores, share
from exemplar_store.intake.sources import Source
from exemplar_store.models.classifier import Classifier, Json
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries import crediting
from exemplar_store.queries.classifying import Classifying, check_items
from exemplar_store.queries.predictions import Answer, Predictions, outcomes_shown
from exemplar_store.queries.sourcing import (
    check_competitors,
    describer,
    exemplars_for,
    snapshot_for,
)
from exemplar_store.store.views import View

_MOST_REFITS = 5_000


@dataclass(frozen=True)
class Evaluation:
    revision: int
    model: str
    protocol: str
    n: int
    correct: int
    """Under `--inflect`, this and all that follows from it count forms."""
    accuracy: float
    lambda_: float | None
    """None, like tau, where only one outcome was observed, or some row has several."""
    tau: float | None
    ties: int
    fallbacks: int
    exact_matches: int
    """Items that some remembered exemplar matched on every feature."""
    accuracy_without_exact_matches: float | None
    seconds: dict[str, float]
    outcomes: dict[str, OutcomeScores] = field(repr=False)
    confusion: dict[str, dict[str, int]] = field(repr=False)
    predictions: Predictions = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the predictions, as the JSON of `exemplar evaluate` has it."""
        named = {f.name.rstrip("_"): getattr(self, f.name) for f in fields(self)[:-1]}
        return named | {"outcomes": {name: row._asdict() for name, row in self.outcomes.items()}}


@dataclass(frozen=True)
class Protocol:
    folds: int | None = None
    seed: int = 0
    test: Source | None = None
    in_sample: bool = False

    def __post_init__(self) -> None:
        if (self.folds is not None) + (self.test is not None) + self.in_sample > 1:
            raise InputError("Choose one of --loo, --folds, --test and --in-sample.")
        if self.seed and self.folds is None:
            raise InputError(
                "--seed only deals the --folds. Give a model its seed in the spec, as in "
                f"aml:selection=random,seed={self.seed}."
            )

    def __str__(self) -> str:
        if self.test:
            return f"test on {self.test.name if self.test.path else 'the rows given'}"
        if self.folds is not None:
            return f"{self.folds} stratified folds, seed {self.seed}"
        return "in-sample" if self.in_sample else "leave-one-out"


def evaluate(query: Classifying, protocol: Protocol) -> Evaluation:
    started, predicting = perf_counter(), 0.0
    with query.access.reading(query.as_of) as view:
        layout, revision = view.head.layout, view.head.revision.revision
        spec = parse_spec(query.model, layout)
        outcomes_shown(query.top, 0)
        rows, splits = _splits(query, view, spec, protocol)
        remembered = exemplars_for(query.access, view, spec) if query.explain else None

    answers, exact, scoring = [], np.zeros(len(rows), np.bool_), 0.0
    with task("Evaluating") as advance:
        for split in splits:
            classifier = spec.classifier(split.memory)
            classifier.prepare(split.memory, split.items.values.size)
            ready = perf_counter()
            decisions = classifier.decide(split.memory, split.items, split.held_out)
            decided = perf_counter()
            explain = None if remembered is None else _explainer(classifier, split, remembered)
            answers.append(Answer(split.items, decisions, split.rows, split.chosen, explain))
            exact[split.rows] = split.exact_matches(spec)
            predicting, scoring = predicting + decided - ready, scoring + perf_counter() - decided
            advance(len(answers) * len(split.rows) / len(rows))
    seconds = {"load": perf_counter() - started - predicting - scoring, "predict": predicting}

    vocabulary = split.memory.vocabulary
    predictions = Predictions(revision, spec, layout, vocabulary, rows, answers, query.top)
    observed, predicted, single = rows.columns[layout.outcome.name], predictions.winners, True
    if layout.inflect:
        predicted = crediting.by_form(predictions.unexplained(), rows, layout)
    elif layout.outcome.separator:
        observed, single = crediting.from_sets(observed, predictions, layout.outcome, spec)
    agreement = Agreement.of(observed, predicted)
    right: Bools = agreement.observed == agreement.predicted
    return Evaluation(
        revision=revision,
        model=str(spec),
        protocol=str(protocol),
        n=agreement.n,
        correct=agreement.correct,
        accuracy=agreement.correct / agreement.n,
        lambda_=agreement.lambda_ if single else None,
        tau=agreement.tau if single else None,
        ties=int(predictions.by_row([answer.decisions.tied for answer in answers]).sum()),
        fallbacks=int(predictions.by_row([answer.decisions.fallback for answer in answers]).sum()),
        exact_matches=int(exact.sum()),
        accuracy_without_exact_matches=share(int(right[~exact].sum()), int((~exact).sum())),
        seconds=seconds,
        outcomes=agreement.by_outcome,
        confusion=agreement.confusion,
        predictions=predictions,
    )


def _explainer(
    classifier: Classifier, split: Split, remembered: Exemplars
) -> Callable[[int], Json]:
    exemplars = split.memory.exemplars if split.memory.has_exemplars else remembered
    held_out = split.held_out or HeldOut.nothing(split.items.values.size)

    def explain(item: int) -> Json:
        one = np.array([item])
        describe = describer(exemplars, without=int(held_out.entries[item]))
        return classifier.explain(split.memory, split.items.take(one), held_out.take(one), describe)

    return explain


def _splits(
    query: Classifying, view: View, spec: Spec, protocol: Protocol
) -> tuple[Batch, Iterable[Split]]:
    """The rows to be scored, and the splits that between them test each once."""
    access, layout = query.access, view.head.layout
    if protocol.test:
        rows = _test_rows(protocol.test, layout, spec)
        memory = snapshot_for(access, view, spec, len(rows))
        check_competitors(spec, memory)
        return rows, [protocols.on_items(memory, memory.vocabulary.items(rows, layout))]
    memory = snapshot_for(access, view, spec, view.head.revision.exemplars)
    exemplars = memory.exemplars if memory.has_exemplars else exemplars_for(access, view, spec)
    if not len(exemplars):
        raise ModelError("The memory holds no exemplar to test. Ingest some first.")
    check_competitors(spec, memory)
    rows = _own_rows(view, exemplars)
    if protocol.folds is not None:
        return rows, protocols.folds(exemplars, protocol.folds, protocol.seed)
    if protocol.in_sample:
        return rows, [protocols.in_sample(exemplars, memory)]
    if not exemplars.entries.any():
        raise InputError(
            "Leave-one-out needs two entries or more. Ingest more, or use --in-sample."
        )
    if spec.definition.holds_out(spec):
        each_entry = query.explain or spec.need == Need.EXEMPLARS
        return rows, [protocols.leave_one_out(exemplars, memory, each_entry)]
    entries = len(np.unique(exemplars.entries))
    if entries > _MOST_REFITS:
        raise ModelError(
            f"Leave-one-out would fit {spec.name} afresh for each of {entries:,} entries, and the "
            f"limit is {_MOST_REFITS:,}. Use --folds 10."
        )
    return rows, protocols.folds(exemplars, entries, seed=0)


def _test_rows(source: Source, layout: Layout, spec: Spec) -> Batch:
    with source.open(layout) as feed:
        rows = feed.items(Batch.stack(list(feed.batches)), layout, needs_outcome=True)
    check_items(rows, spec, source)
    return rows


def _own_rows(view: View, exemplars: Exemplars) -> Batch:
    layout = exemplars.layout
    if layout.inflect:
        pages = (view.rows(page) for page in view.pages())
        return Batch.stack([batch.take(held.frequency > 0) for held, batch in pages])
    outcomes = exemplars.vocabulary.cells(exemplars.patterns.values, layout, layout.outcome)
    columns = {layout.outcome.name: Cells(outcomes.texts, outcomes.codes[exemplars.rows])}
    if layout.label:
        columns[layout.label.name] = exemplars.labels
    return Batch(columns, exemplars.positions)
