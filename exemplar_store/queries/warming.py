"""Models that stay ready between queries, for as long as nothing is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core import limits
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import LimitError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.progress import task
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.predictions import Answer, Predictions, outcomes_shown
from exemplar_store.queries.sourcing import fitted
from exemplar_store.store.heads import Head

if TYPE_CHECKING:
    from exemplar_store.queries.shortcut import Shortcut

_WARM_MODELS = 16


@dataclass(frozen=True)
class Fitted:
    """A model with its evidence, at one revision."""

    head: Head
    classifier: Classifier
    evidence: Evidence

    @cached_property
    def _shortcut(self) -> "Shortcut | None":
        from exemplar_store.queries.shortcut import Shortcut

        return Shortcut.of(self.classifier, self.evidence)

    @cached_property
    def outcomes(self) -> list[str]:
        return self.evidence.vocabulary.names(self.classifier.outcomes)

    def at_once(self, item: Mapping[Any, Any], top: int | str | None) -> Json | None:
        """The record of a single item, if it is plain and the model has a quick way to it."""
        shown = outcomes_shown(top, len(self.outcomes))
        return self._shortcut.record(item, shown) if self._shortcut else None

    def predict(self, rows: Batch, top: int | str | None, describe: Describe | None) -> Predictions:
        head, classifier, evidence = self.head, self.classifier, self.evidence
        answers = []
        if len(rows):
            items, each = evidence.vocabulary.items(rows, head.layout), np.arange(len(rows))
            answers.append(Answer(items, classifier.decide(evidence, items), each, each))
        if len(rows) and describe:
            reasons = self._reasons(items, describe)
            answers[0] = answers[0]._replace(explain=reasons.__getitem__)
        revision, spec = head.revision.revision, classifier.spec
        return Predictions(revision, spec, head.layout, evidence.vocabulary, rows, answers, top)

    def _reasons(self, items: Items, describe: Describe) -> list[Json]:
        reasons, listed, nothing = [], 0, HeldOut.nothing(1)
        with task("Explaining") as advance:
            for item in np.arange(items.values.size)[:, None]:
                found = self.classifier.explain(self.evidence, items.take(item), nothing, describe)
                reasons.append(found)
                listed += sum(len(part) for part in found.values() if isinstance(part, list))
                if listed > limits.EXPLAINED and len(reasons) > 1:
                    raise LimitError(
                        f"These explanations would list over {limits.EXPLAINED:,} exemplars or "
                        "cues. Ask for fewer at a time, or use `exemplar evaluate --test`, which "
                        "writes them one by one."
                    )
                advance(len(reasons) / items.values.size)
        return reasons


@dataclass
class _Slot:
    model: Fitted | None = None
    lock: Lock = field(default_factory=Lock)


def warm(access: Access, text: str) -> Fitted | None:
    """The model of a spec that has been kept, no older than any write acknowledged so far."""
    slot: _Slot | None = access.warm.get(text)
    if slot is None:
        return None
    seen, newest = slot.model, access.database.watch.newest(access.name)
    if seen and seen.head.stamp == newest:
        return seen
    # Threads that find it out of date together catch up once.
    with slot.lock:
        model = slot.model
        if model and model is not seen and newest and _reaches(model.head, *newest[:2]):
            return model
        slot.model = None
        with access.reading() as view:
            spec = parse_spec(text, view.head.layout)
            model = Fitted(view.head, *fitted(access, view, spec, items=1))
        return model if keep(access, text, model) else None


def current(access: Access, text: str) -> Fitted | None:
    """The same, if that takes no catching up."""
    model: Fitted | None = slot.model if (slot := access.warm.get(text)) else None
    return (
        model if model and model.head.stamp == access.database.watch.newest(access.name) else None
    )


def keep(access: Access, text: str, model: Fitted) -> bool:
    """SQL's matches end with their transaction, so a model that needs those cannot be kept."""
    slots: dict[str, _Slot] = access.warm
    if not (isinstance(model.evidence, Snapshot) or model.classifier.spec.need == Need.COUNTS):
        slots.pop(text, None)
        return False
    if text not in slots and len(slots) >= _WARM_MODELS:
        slots.clear()
    slot = slots.setdefault(text, _Slot())
    # An outdated model would keep its revision's arrays alive.
    for other in list(slots.values()):
        if (kept := other.model) and not _reaches(kept.head, model.head.epoch, model.head.latest):
            other.model = None
    if (kept := slot.model) is None or kept.head.lineage != model.head.lineage:
        slot.model = model
    return True


def _reaches(head: Head, epoch: str, revision: int) -> bool:
    return head.epoch == epoch and head.latest >= revision
