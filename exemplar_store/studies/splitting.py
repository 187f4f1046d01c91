"""From a protocol to the splits of a memory's own rows."""

from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import InputError, ModelError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.evaluation import protocols
from exemplar_store.evaluation.protocols import Split
from exemplar_store.studies.protocol import Protocol
from exemplar_store.studies.rows import Rows

_MOST_REFITS = 5_000


class Splitter(NamedTuple):
    protocol: Protocol
    exemplars: Exemplars
    rows: Rows

    def folds(self) -> Cells | None:
        protocol, exemplars, rows = self
        if protocol.folds is not None:
            dealt = protocols.folds(exemplars, rows.groups, protocol.folds, protocol.seed)
            return Cells([str(fold + 1) for fold in range(protocol.folds)], dealt)
        if rows.folds is None or not (protocol.fold_file or protocol.fold_column is not None):
            return None
        if not all(rows.folds.texts) or len(rows.folds.texts) < 2:
            raise InputError("Every row needs a fold, and there must be two folds or more.")
        return rows.folds

    def splits(self, tested: Ints, folds: Cells | None, refitting: bool) -> list[Split]:
        protocol, exemplars, rows = self
        if folds is not None:
            return self._by_fold(folds.codes, tested)
        if protocol.holdout is not None:
            held = protocols.holdout(exemplars, rows.groups, protocol.holdout, protocol.seed)
            return self._by_fold(held.astype(np.int64), tested[held[tested]])
        if not exemplars.entries.any():
            raise InputError(
                "Leave-one-out needs two entries or more. Ingest more, or use --in-sample."
            )
        if rows.groups is None:
            return [Split(tested, leave_one_out=True)]
        # A group of one entry needs no refit.
        alone = protocols.entries_in(rows.groups, exemplars)[rows.groups[tested]] == 1
        alone &= not refitting
        splits = self.refits(rows.groups, tested[~alone], "each model", "groups")
        return splits + [Split(tested[alone], leave_one_out=True)] * bool(alone.any())

    def refits(self, units: Ints, tested: Ints, model: str, kind: str) -> list[Split]:
        """A split for each entry or group that has a tested row."""
        if (count := len(np.unique(units[tested]))) > _MOST_REFITS:
            raise ModelError(
                f"Leave-one-out would fit {model} afresh for each of {count:,} {kind}, and the "
                f"limit is {_MOST_REFITS:,}. Use --folds 10."
            )
        return self._by_fold(units, tested)

    def _by_fold(self, fold_of: Ints, tested: Ints) -> list[Split]:
        splits = protocols.by_fold(self.exemplars.entries, fold_of, tested)
        if any(len(split.without) == len(fold_of) for split in splits):
            raise InputError(
                f"One split ({self.protocol.split}) has a token of every entry, which leaves "
                "nothing to remember. Split by something else."
            )
        return splits
