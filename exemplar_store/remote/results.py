"""The library's results, rebuilt from replies."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import LimitError
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.queries.predictions import Predictions
from exemplar_store.queries.scoring import Scored
from exemplar_store.remote.link import Json
from exemplar_store.reports.weights import CueMatrix, CueWeights, FeatureWeights, Trajectories


class ReceivedPredictions(Predictions):
    def __init__(self, parts: Sequence[Json]) -> None:
        """Join replies of `classify` that come from one revision."""
        self.revision, self.model = parts[0]["revision"], parts[0]["model"]
        self._details = max(parts, key=lambda part: len(part["predictions"]))["details"]
        self.score_kind, self.top_chosen = self._details["score_kind"], self._details["top_chosen"]
        self._received: list[Json] = [record for part in parts for record in part["predictions"]]

    def __len__(self) -> int:
        return len(self._received)

    @property
    def outcomes(self) -> list[str]:
        return list(self._details["outcomes"])

    @property
    def lists_all_outcomes(self) -> bool:
        return bool(self._details["lists_all_outcomes"])

    @property
    def has_forms(self) -> bool:
        return bool(self._details["has_forms"])

    @property
    def winners(self) -> Cells:
        return Cells.of([record["predicted"] for record in self._received])

    def unexplained(self) -> Predictions:
        plain = copy(self)
        plain._received = list(self.records())
        for record in plain._received:
            record.pop("explanation", None)
        return plain

    def records(self) -> Iterator[Json]:
        return map(dict, self._received)

    def _records(self, rows: Ints) -> list[Json]:
        return [dict(self._received[row]) for row in rows.tolist()]


class ReceivedScores(Scored):
    def __init__(self, reply: Json) -> None:
        self._received: list[Json] = reply.pop("rows")
        vars(self).update(reply)

    def __len__(self) -> int:
        return len(self._received)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(dict, self._received)


class WithheldPredictions(Predictions):
    """Those of an evaluation, where they are too many for a reply."""

    def __init__(self) -> None:
        pass

    def __repr__(self) -> str:
        return "<predictions that stayed on the server>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise LimitError(
            "The predictions are more than the server sends for one request. Test fewer rows at a "
            "time with --where, or give --db the server's database."
        )

    def unexplained(self) -> Predictions:
        return self


def evaluation(reply: Json, asked: bool) -> Evaluation:
    received = reply.pop("predictions", None)
    result = Evaluation.from_dict(reply)
    found = ReceivedPredictions([received]) if received else WithheldPredictions()
    return replace(result, predictions=found) if asked else result


def weights(npz: bytes, traced: bool = False) -> Any:
    with np.load(BytesIO(npz)) as arrays:
        names = {name: arrays[name].tolist() for name in arrays if name != "weights"}
        cues = Trajectories if traced else CueMatrix if "matrix" in names else CueWeights
        return (FeatureWeights if "features" in names else cues)(**names, values=arrays["weights"])
