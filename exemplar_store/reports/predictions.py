"""Predictions as rows: those of CSV, of a data frame and of a notebook's cell."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

_ROWS_SHOWN = 20


class Tabular(ABC):
    """The base of `Predictions`, which gives them their tables."""

    revision: int
    model: str

    @abstractmethod
    def __len__(self) -> int: ...
    @abstractmethod
    def records(self) -> Iterator[dict[str, Any]]: ...
    @property
    @abstractmethod
    def outcomes(self) -> list[str]: ...
    @property
    @abstractmethod
    def lists_all_outcomes(self) -> bool: ...
    @property
    @abstractmethod
    def has_forms(self) -> bool: ...

    def rows(self, outcomes: Sequence[str]) -> Iterator[list[Any]]:
        """The header, then each prediction, with the probabilities and scores of these outcomes."""
        names = ["label", "observed", "predicted"] + ["observed_form", "form"] * self.has_forms
        each = [f"{kind}:{outcome}" for kind in ("p", "score") for outcome in outcomes]
        yield [*names, "probability", "notes", *each, "revision", "model"]
        for record in self.records():
            probabilities, scores = record["probabilities"], record["scores"]
            yield [
                *map(record.get, names),
                probabilities[record["predicted"]],
                "; ".join(notes(record)),
                *(probabilities.get(outcome, 0) for outcome in outcomes),
                *(scores.get(outcome, 0) for outcome in outcomes),
                self.revision,
                self.model,
            ]

    def to_frame(self) -> "pandas.DataFrame":
        """A pandas data frame with the columns of `--format csv`. Scores become floats."""
        from exemplar_store.reports.table import data_frame

        header, *rows = self.rows(self.outcomes if self.lists_all_outcomes else [])
        numbers = {name: float for name in header if name.startswith(("p:", "score:"))}
        return data_frame(rows, columns=header).astype(numbers)

    def _repr_html_(self) -> str:
        rows = (row[:-2] for row in self.rows([]))
        return first_rows("Predictions", rows, len(self), self.revision, self.model)


def first_rows(title: str, rows: Iterator[list[Any]], size: int, revision: int, model: str) -> str:
    """A notebook's table, from a header and the rows after it."""
    from exemplar_store.reports.table import Table

    header, *shown = islice(rows, _ROWS_SHOWN + 1)
    cut = f"These are the first {len(shown)} of {size:,}. " * (len(shown) < size)
    return Table(
        title.lower(), title, header, shown, f"{cut}Revision {revision} · {model}"
    ).to_html()


def notes(record: Mapping[str, Any]) -> Iterator[str]:
    if "tied" in record:
        yield f"tie among {', '.join(record['tied'])}"
    if "fallback" in record:
        yield "no evidence, so the commonest outcome"
    if "form_fallback" in record:
        yield "no predicted outcome applies to the word, so the commonest that does"
    if "missing" in record:
        yield f"missing: {', '.join(record['missing'])}"
    if "unseen" in record:
        yield "unseen: " + ", ".join(f"{name}={text}" for name, text in record["unseen"].items())
