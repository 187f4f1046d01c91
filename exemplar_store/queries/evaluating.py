"""The score of one model under one protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn, cast

from exemplar_store.core.errors import InputError
from exemplar_store.evaluation.likelihood import Likelihood
from exemplar_store.evaluation.statistics import Gain, OutcomeScores, Score
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table

if TYPE_CHECKING:
    from exemplar_store.queries.predictions import Predictions
    from exemplar_store.reports.figures import Figure
else:
    # `from_dict` builds a schema from the annotations, and predictions have none.
    Predictions = Any


class _NotKept:
    """It is false, and any other use of it says how to get the predictions."""

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "<predictions that were not kept>"

    def __reduce__(self) -> str:
        return "NOT_KEPT"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise InputError("The predictions were not kept. Ask for them with predictions=True.")

    __iter__ = __len__ = __getitem__ = _refuse


NOT_KEPT = cast(Predictions, _NotKept())


@dataclass(frozen=True)
class Evaluation(Result):
    """Its counts are of rows, unless the protocol scores by type or by token."""

    revision: int
    model: str
    name: str
    """What tables and figures call the model."""
    protocol: str
    n: int
    correct: int
    """Under `--inflect`, this and all that follows from it count forms."""
    accuracy: float
    interval: tuple[float, float]
    """Wilson's, at 95%."""
    lambda_: float | None
    """None, like tau, where only one outcome was observed, or some row has several."""
    tau: float | None
    ties: int
    fallbacks: int
    exact_matches: int
    """Items that some remembered exemplar matched on every feature."""
    accuracy_without_exact_matches: float | None
    seconds: dict[str, float]
    gains: dict[str, Gain] = field(repr=False)
    """Lambda and tau again, each with its z and p."""
    outcomes: dict[str, OutcomeScores] = field(repr=False)
    confusion: dict[str, dict[str, int]] = field(repr=False)
    folds: dict[str, Score] = field(repr=False)
    unmerged: dict[str, dict[str, Score]] = field(repr=False)
    """Under `merge`, the outcomes behind each reported one, scored as if none were merged."""
    likelihood: Likelihood | None = field(repr=False)
    top_probabilities: list[tuple[float, int]] = field(repr=False)
    """How often the likeliest outcome had each probability. It comes with the likelihood."""
    predictions: Predictions = field(default=NOT_KEPT, repr=False, metadata={"json": False})

    def heading(self) -> str:
        return f"Evaluation of {self.name}"

    def tables(self) -> Sequence[Table]:
        from exemplar_store.queries.tabulating import tables

        return tables([self])

    def figures(self) -> Sequence["Figure"]:
        from exemplar_store.queries.tabulating import figures

        return figures([self])
