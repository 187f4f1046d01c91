"""How strongly a model supports each row's own outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from exemplar_store.core.arrays import Ints, Ragged, blocks, offsets_of, spans
from exemplar_store.core.batch import Batch, folded
from exemplar_store.intake.sources import Source
from exemplar_store.models.classifier import Classifier, Decisions, Json
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.classifying import Classifying, check_items
from exemplar_store.queries.sourcing import fitted
from exemplar_store.reports.predictions import first_rows

if TYPE_CHECKING:
    import pandas

FIGURES = ("score", "probability", "rank")
_ADDED = ("predicted", *FIGURES, "unknown", "fallback", "each", "revision", "model")
_SCORES_AT_ONCE = 500_000


class Scored:
    """The rows that were given, in order, each with the figures of its own outcomes.

    A figure's name takes the prefix `model_` where the rows have a column of that name.
    """

    def __init__(
        self, revision: int, given: Batch, rows: Batch, model: Classifier, decisions: Decisions
    ) -> None:
        self.revision, self.model = revision, str(model.spec)
        self.columns = list(given.columns)
        self.names = {name: _free(name, given) for name in _ADDED}
        """The name under which each added field goes."""
        self._given, self._rows, self._model, self._decisions = given, rows, model, decisions
        outcome = model.layout.outcome
        cells = rows.columns[outcome.name]
        self._own = [list(dict.fromkeys(outcome.members(text))) for text in cells.texts]
        self._codes = cells.codes
        self.most_outcomes = max(map(len, self._own), default=0) if outcome.separator else 0
        """The size of the largest set of outcomes, or 0 where an outcome is no set."""

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        # A window makes several rows of one line.
        given = self._given.take(np.searchsorted(self._given.lines, self._rows.lines)).rows()
        for block in blocks(len(self), _SCORES_AT_ONCE // len(self._model.outcomes)):
            for row, added in zip(islice(given, len(block)), self._figures(block), strict=True):
                yield row | {self.names[name]: figure for name, figure in added.items()}

    def __repr__(self) -> str:
        return f"<{len(self):,} rows scored by {self.model} at revision {self.revision}>"

    def rows(self) -> Iterator[list[Any]]:
        """A header and the rows, with numbered columns for the members of a set of outcomes."""
        names = self.names
        plain = [*self.columns, *(names[name] for name in ("predicted", *FIGURES))]
        places = range(1, self.most_outcomes + 1)
        numbered = [f"{names['each']}{n}_{name}" for n in places for name in ("outcome", *FIGURES)]
        header = [*plain, names["unknown"], names["fallback"], *numbered]
        yield header
        for record in self:
            row = [*(record[name] for name in plain), " ".join(record[names["unknown"]])]
            row.append(int(record[names["fallback"]]))
            for outcome, figures in record[names["each"]].items() if numbered else ():
                row += [outcome, *figures.values()]
            yield row + [None] * (len(header) - len(row))

    def to_frame(self) -> "pandas.DataFrame":
        """A pandas data frame with the columns of `--format csv`. The rows' own stay text."""
        from exemplar_store.reports.table import data_frame

        header, *rows = self.rows()
        scores = [name for name in header[len(self.columns) :] if name.endswith("score")]
        return data_frame(rows, columns=header).astype(dict.fromkeys(scores, float))

    def _repr_html_(self) -> str:
        return first_rows("Scores", self.rows(), len(self), self.revision, self.model)

    def _figures(self, block: Ints) -> Iterator[Json]:
        model, decisions = self._model, self._decisions
        vocabulary = model.vocabulary
        ids = dict(
            zip(vocabulary.names(decisions.outcomes), decisions.outcomes.tolist(), strict=True)
        )
        held = set(vocabulary.names(model.outcomes))
        owns = [self._own[code] for code in self._codes[block].tolist()]
        known = [[ids[name] for name in own if name in ids] for own in owns]
        lengths = np.array(list(map(len, known)), np.int64)
        flat = np.array([value for values in known for value in values], np.int64)
        figures = self._ranked(block, Ragged(offsets_of(lengths), flat))
        pointers = model.spec.definition.scores == "pointers"
        winners, fallbacks = vocabulary.names(decisions.winners[block]), decisions.fallback[block]
        for own, predicted, fallback in zip(owns, winners, fallbacks.tolist(), strict=True):
            each = {name: next(figures) for name in own if name in ids}
            unknown = [name for name in own if name not in held]
            # A sum that left an outcome out would pass for a whole one in a regression.
            whole = each and not unknown
            total = {f: sum(one[f] for one in each.values()) if whole else None for f in FIGURES}
            for part in (total, *each.values()) if pointers else ():
                part["score"] = None if part["score"] is None else str(part["score"])
            marks = {"unknown": unknown, "fallback": fallback}
            yield {"predicted": predicted, **total, **marks, "each": each}

    def _ranked(self, block: Ints, own: Ragged) -> Iterator[Json]:
        """The figures of each own outcome in turn. One that a model does not list scores 0."""
        if not len(own.values):
            return
        verdicts = self._decisions.verdicts(block)
        outcomes, values, _ = verdicts.scores
        lengths = outcomes.lengths[own.owners]
        rivals, starts = spans(outcomes.offsets[own.owners], lengths), offsets_of(lengths)[:-1]
        itself = outcomes.values[rivals] == np.repeat(own.values, lengths)
        scores = np.add.reduceat(np.where(itself, values[rivals], 0), starts)
        shares = np.add.reduceat(itself * verdicts.probabilities[rivals], starts)
        higher = values[rivals] - np.repeat(scores, lengths) > self._model.tolerance
        ranks = 1 + np.add.reduceat(higher.astype(np.int64), starts)
        for figures in zip(scores.tolist(), shares.tolist(), ranks.tolist(), strict=True):
            yield dict(zip(FIGURES, figures, strict=True))


def score(query: Classifying, source: Source) -> Scored:
    with query.access.reading(query.as_of) as view:
        layout = view.head.layout
        spec = parse_spec(query.model, layout)
        with source.open(layout) as feed:
            given = Batch.stack(list(feed.batches))
            # Columns that the memory lacks, such as reaction times, only come along.
            read = {n: c for n, c in given.columns.items() if folded(n) in layout.by_name}
            rows = feed.items(
                replace(given, columns=read) if feed.reading.named else given, layout, True
            )
        model, evidence = fitted(query.access, view, spec, len(rows), query.engine)
        check_items(rows, spec, source)
        decisions = model.decide(evidence, evidence.vocabulary.items(rows, layout))
    return Scored(view.head.revision.revision, given, rows, model, decisions)


def _free(name: str, rows: Batch) -> str:
    taken = set(map(folded, rows.columns))
    while name in taken:
        name = f"model_{name}"
    return name
