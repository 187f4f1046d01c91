"""One revision of a memory, loaded once and split once, on which any number of models are run.

    study = Study.load(access, ["ib1", "aml"], Protocol.of({"folds": 10}))
    for split in study.splits:               # in this order, the models share a split's snapshot
        for spec in study.specs:
            marks = study.run(spec, split)   # a cell: its arguments and result can be pickled
            marks.right, study.weights[marks.rows]

To train on some exemplars only, run `study.remembering(split, some)`, choosing them from
`study.remembered(split)`. To split them afresh, as nested cross-validation does, take
`study.within(some, study.protocol.split_by(folds=5))`. To change the items before a model meets
them, change what `study.trials(spec, split)` gives and pass each to `study.mark`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from time import perf_counter
from typing import Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import InputError, ModelError, unknown
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Layout
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items, Vocabulary
from exemplar_store.evaluation import protocols
from exemplar_store.evaluation.protocols import Split, Trial
from exemplar_store.intake import arguments
from exemplar_store.models.options import Need
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries.classifying import check_items
from exemplar_store.queries.crediting import Key
from exemplar_store.queries.sourcing import (
    check_competitors,
    exemplars_for,
    ignored_cells,
    snapshot_for,
)
from exemplar_store.studies.marks import Asked, Marks, mark
from exemplar_store.studies.protocol import Protocol
from exemplar_store.studies.rows import Rows, own_rows, rows_of_test
from exemplar_store.studies.splitting import Splitter

_SNAPSHOTS_KEPT = 4
_snapshot_lock = Lock()


@dataclass(frozen=True, eq=False)
class Study:
    revision: int
    layout: Layout
    vocabulary: Vocabulary
    protocol: Protocol
    specs: list[Spec]
    """Those given to `load`. `spec` reads others."""
    _test: Rows | None
    _own: Rows | None = None
    _exemplars: Exemplars | None = None
    _exemplar_weights: dict[str, Floats] = field(default_factory=dict)
    _snapshots: dict[tuple[object, ...], Snapshot] = field(default_factory=dict)
    _refitting: bool = False
    """Whether even a group of one entry is given a training set of its own."""

    @classmethod
    def load(
        cls,
        access: Access,
        models: Sequence[str],
        protocol: Protocol,
        as_of: int | None = None,
        lean: bool = False,
    ) -> "Study":
        """Read all that the study needs, in one transaction.

        `models` must between them name every column of `exemplar_weights` that will be used.
        A `lean` study runs only these models, in this process, and so may do without exemplars.
        """
        with access.reading(arguments.whole_or_none("as_of", as_of)) as view:
            layout, head = view.head.layout, view.head.revision
            specs = [parse_spec(arguments.text("model", model), layout) for model in models]
            test = rows_of_test(protocol.test, layout, protocol) if protocol.test else None
            snapshots = {}
            for spec in specs:
                if protocol.test and test:
                    check_items(test.batch, spec, protocol.test)
                memory = snapshot_for(access, view, spec, len(test) if test else head.exemplars)
                if not len(memory.outcomes):
                    raise ModelError("The memory holds no exemplar to go by. Ingest some first.")
                check_competitors(spec, memory)
                if memory.has_exemplars or _view_of(spec) not in snapshots:
                    snapshots[_view_of(spec)] = memory
            study = cls(head.revision, layout, memory.vocabulary, protocol, specs, test)
            study._check_merge(memory)
            if lean and test and not (protocol.within or protocol.distinct):
                return replace(study, _snapshots=snapshots)
            exemplars = access.cache(view).exemplars(view)
            if ignored := ignored_cells(view, specs):
                exemplars = replace(exemplars, ignored=ignored)
            own, kept = own_rows(view, exemplars, protocol)
            weights = {
                name: found
                for spec in specs
                if (name := spec.options.get("exemplar_weights"))
                and (found := exemplars_for(access, view, spec).weights) is not None
            }
        if protocol.distinct:
            exemplars = replace(exemplars, frequency=np.ones(len(exemplars), np.int64))
        study = replace(
            study, _own=own, _exemplars=exemplars, _exemplar_weights=weights, _snapshots=snapshots
        )
        return study if kept is None else study.within(kept)

    def __getstate__(self) -> dict[str, Any]:
        """Snapshots are made again where they are needed, and a file stays where it is."""
        files = {
            name: replace(source, rows=source.name if source.path else None)
            for name in ("test", "fold_file")
            if (source := getattr(self.protocol, name))
        }
        return vars(self) | {"_snapshots": {}, "protocol": replace(self.protocol, **files)}

    def spec(self, model: str) -> Spec:
        return parse_spec(model, self.layout)

    @property
    def exemplars(self) -> Exemplars:
        """In order of arrival. Splits name them by their places here."""
        assert self._exemplars is not None
        return self._exemplars

    @property
    def rows(self) -> Rows:
        """Those of the test file, or else one for each exemplar."""
        rows = self._test if self.protocol.test else self._own
        assert rows is not None
        return rows

    @cached_property
    def weights(self) -> Ints:
        """How often each row counts in a score. One that counts 0 times is not tested."""
        rows = self.rows
        if self.protocol.score_by == "token":
            return rows.frequency * rows.wanted
        if self.protocol.score_by == "row":
            return rows.wanted.astype(np.int64)
        wanted, weights = np.flatnonzero(rows.wanted), np.zeros(len(rows), np.int64)
        weights[wanted[np.unique(rows.entries[wanted], return_index=True)[1]]] = 1
        return weights

    @cached_property
    def folds(self) -> Cells | None:
        """The fold of each row, if there are folds."""
        return None if self.protocol.test else self._splitter.folds()

    @cached_property
    def splits(self) -> list[Split]:
        """Between them they test each scored row once. They are the same for every model."""
        tested = np.flatnonzero(self.weights)
        if self.protocol.test or self.protocol.in_sample:
            splits = [Split(tested)]
        else:
            splits = self._splitter.splits(tested, self.folds, self._refitting)
        if not any(len(split.rows) for split in splits):
            raise InputError(f"No row is left to test ({self.protocol}). Ask for more of them.")
        return splits

    def remembered(self, split: Split) -> Ints:
        return split.remembered(len(self.exemplars))

    def remembering(self, split: Split, chosen: Ints) -> Split:
        """The split with only these of its exemplars. For leave-one-out, use `within`."""
        return split.remembering(chosen, len(self.exemplars))

    def within(self, chosen: Ints, protocol: Protocol | None = None) -> "Study":
        """A study of these exemplars alone, in ascending order, which deals its own splits."""
        assert self._own is not None
        return replace(
            self,
            protocol=protocol or self.protocol,
            _own=self._own.take(chosen),
            _exemplars=self.exemplars.take(chosen),
            _exemplar_weights={name: each[chosen] for name, each in self._exemplar_weights.items()},
            _snapshots={},
            _refitting=False,
        )

    def with_test_sets(self, purpose: str, hint: str = "") -> "Study":
        """The same study, for work that needs each split's items out of its training set."""
        if self.protocol.in_sample or (self.protocol.loo and self.protocol.group is None):
            raise InputError(
                f"{purpose} needs a test set apart from the training set. Use --holdout, --folds "
                f"or --test{hint}."
            )
        return replace(self, _refitting=True)

    def under(self, protocol: Protocol) -> "Study":
        """The same rows under `self.protocol.split_by(...)`. The snapshots stay shared."""
        return replace(self, protocol=protocol)

    def run(self, spec: Spec, split: Split, asked: Asked = Asked()) -> Marks:  # noqa: B008
        """Test a model on a split."""
        started, parts = perf_counter(), []
        for trial in self.trials(spec, split, asked.explain):
            parts.append(self.mark(spec, trial, asked, started))
            started = perf_counter()
        return Marks.joined(parts)

    def mark(
        self,
        spec: Spec,
        trial: Trial,
        asked: Asked = Asked(),  # noqa: B008
        started: float | None = None,
    ) -> Marks:
        if spec.name == "chance":
            trial = trial.guessed_apart(self.rows.entries[trial.rows])
        remembered = None
        if asked.explain:
            has_own = trial.memory.has_exemplars
            remembered = trial.memory.exemplars if has_own else self.exemplars_for(spec)
        return mark(spec, trial, self.key, asked, remembered, started or perf_counter())

    def trials(self, spec: Spec, split: Split, each_entry: bool = False) -> Iterator[Trial]:
        """One trial, unless leave-one-out has to fit the model afresh for each entry."""
        for part in self.parts(spec, split):
            memory, rows = self.memory(spec, part), part.rows
            if self.protocol.test:
                items = self.items if len(rows) == len(self.rows) else self.items.take(rows)
                yield Trial(memory, items, rows, np.arange(len(rows)))
            elif part.leave_one_out:
                exemplars = memory.exemplars if memory.has_exemplars else self.exemplars
                each_entry = each_entry or spec.need == Need.EXEMPLARS
                yield protocols.leave_one_out(exemplars, rows, memory, each_entry)
            else:
                yield protocols.on_exemplars(self.exemplars, rows, memory)

    def parts(self, spec: Spec, split: Split) -> list[Split]:
        """The split itself, or one for each refit, so that they can run side by side."""
        if split.leave_one_out and not spec.definition.holds_out(spec):
            return self._splitter.refits(self.exemplars.entries, split.rows, spec.name, "entries")
        return [split]

    def memory(self, spec: Spec, split: Split) -> Snapshot:
        """What a model remembers in a split. The last few are kept, for the other models."""
        view, kept = _view_of(spec, split.without.tobytes()), self._snapshots
        with _snapshot_lock:
            memory = kept.get(view)
            if memory is None or (spec.need == Need.EXEMPLARS and not memory.has_exemplars):
                if len(kept) >= _SNAPSHOTS_KEPT:
                    del kept[next(iter(kept))]
                chosen = self.remembered(split) if len(split.without) else None
                memory = kept[view] = Snapshot.of_exemplars(self.exemplars_for(spec, chosen))
        return memory

    def exemplars_for(self, spec: Spec, chosen: Ints | None = None) -> Exemplars:
        """All the exemplars or some, weighted and counted as a model asks."""
        exemplars = self.exemplars
        if name := spec.options.get("exemplar_weights"):
            exemplars = replace(exemplars, weights=self._exemplar_weights[name])
        exemplars = exemplars if chosen is None else exemplars.take(chosen)
        return exemplars.by_type() if spec.by_type else exemplars

    @cached_property
    def key(self) -> Key:
        return Key(self.rows.batch, self.layout, self.protocol.merge)

    @cached_property
    def items(self) -> Items:
        """One for each row."""
        if self.protocol.test:
            return self.vocabulary.items(self.rows.batch, self.layout)
        return Items(self.exemplars.patterns.values.take(self.exemplars.rows))

    @property
    def _splitter(self) -> Splitter:
        return Splitter(self.protocol, self.exemplars, self.rows)

    def _check_merge(self, memory: Snapshot) -> None:
        known = memory.vocabulary.names(memory.outcomes) if self.protocol.merge else []
        known += self._test.batch.columns[self.layout.outcome.name].texts if self._test else []
        for name in self.protocol.merge.keys() - set(known):
            raise InputError(unknown("outcome to --merge", name, known))


def _view_of(spec: Spec, without: bytes = b"") -> tuple[object, ...]:
    """What tells one model's memory from another's."""
    return without, spec.by_type, spec.options.get("exemplar_weights"), spec.ignored
