"""A memory: exemplars that three models read, and the record of how they came."""

import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, overload

from exemplar_store.access import Access
from exemplar_store.core.errors import InputError
from exemplar_store.core.history import Revision
from exemplar_store.formats.values import LISTS
from exemplar_store.intake import arguments
from exemplar_store.intake.sources import Source
from exemplar_store.queries.classifying import Classifying
from exemplar_store.queries.predictions import Prediction, Predictions

# Each method imports what only it needs, so that a one-item query starts quickly.
if TYPE_CHECKING:
    from exemplar_store.intake.adding import Manner
    from exemplar_store.intake.receipts import Receipt
    from exemplar_store.queries.describing import Info
    from exemplar_store.queries.evaluating import Evaluation
    from exemplar_store.queries.scoring import Scored
    from exemplar_store.queries.weights import CueWeights, FeatureWeights, Pair, Trajectories
    from exemplar_store.studies.comparison import Comparison
    from exemplar_store.studies.curves import Curve
    from exemplar_store.studies.importance import Importance
    from exemplar_store.studies.naming import Models
    from exemplar_store.studies.tuning import Tuning
    from exemplar_store.studies.wug_results import WugTest

Path = str | os.PathLike[str]
Values = Mapping[str, Any]

# Names that promise a format which is not written, so that CSV under them would mislead.
_FOREIGN = (".json", ".xls", ".ods", ".rds", ".rda", ".rdata", ".feather", ".zip", ".bz2", ".xz")


class Memory:
    """Get one from `Store.ingest` or `store[name]`. Any number of threads may share it.

    Wherever a method takes rows, they may be a path, a binary file, dicts, or a pandas, Polars or
    Arrow table, and further keywords say how to read them. `as_of` asks an earlier revision.
    """

    def __init__(self, access: Access) -> None:
        self.access = access
        """For this package's own use. It is no part of the documented API."""

    @property
    def name(self) -> str:
        return self.access.name

    @property
    def revision(self) -> int:
        with self.access.reading() as view:
            return view.head.latest

    def __len__(self) -> int:
        with self.access.reading() as view:
            return view.head.revision.exemplars

    def __repr__(self) -> str:
        return f"<Memory {self.name!r} in {self.access.database.name}>"

    def add(
        self,
        rows: Any,
        *,
        again: bool = False,
        sync: bool = False,
        key: str | None = None,
        dry_run: bool = False,
        batch_key: str | None = None,
        stream: str | None = None,
        skip_bad_rows: Path | None = None,
        on_commit: "Callable[[Receipt], None] | None" = None,
        **options: Any,
    ) -> "Receipt":
        """Add exemplars, with the options of `exemplar ingest`.

        A file, list or table goes in whole or not at all. An iterator or open file is a stream,
        committed piece by piece, and `on_commit` hears of each piece once it is durable.

        >>> plurals.add([{"word": "Wug", "gender": "M", "plural": "e"}]).added  # doctest: +SKIP
        1
        """
        from exemplar_store.intake.adding import Manner

        source = Source.of(rows, **options)
        lists = isinstance(rows, Mapping) and all(isinstance(v, LISTS) for v in rows.values())
        if lists and rows and not (source.roles.sets or self._has_sets()):
            raise InputError(
                "A dict is one row, but this one holds a list under every key. If those are "
                "columns, give pandas.DataFrame(rows). If they are sets, give [rows]."
            )
        manner = Manner(again, sync, key, dry_run, batch_key, stream, skip_bad_rows, on_commit)
        return self._add(source, manner)

    @overload
    def classify(self, items: Values, model: str = ..., **options: Any) -> Prediction: ...
    @overload
    def classify(self, items: object, model: str = ..., **options: Any) -> Predictions: ...
    def classify(
        self,
        items: Any,
        model: str = "ib1",
        *,
        explain: bool = False,
        engine: str = "auto",
        top: int | str | None = None,
        as_of: int | None = None,
        **options: Any,
    ) -> Prediction | Predictions:
        """Predict the outcome of one item, given as a dict, or of many, all from one revision."""
        query = self._query(model, as_of, explain, engine, top)
        if isinstance(items, Mapping):
            return query.all(Source.of(items, **options))[0] if options else query.one(items)
        return query.all(Source.of(items, **options))

    def classify_stream(
        self,
        items: Any,
        model: str = "ib1",
        *,
        explain: bool = False,
        engine: str = "auto",
        top: int | str | None = None,
        as_of: int | None = None,
        **options: Any,
    ) -> Iterator[Predictions]:
        """Answer the lines of a pipe as they arrive, each time from the newest revision."""
        query = self._query(model, as_of, explain, engine, top)
        return query.each(Source.of(items, **options))

    def evaluate(self, model: str = "ib1", **options: Any) -> "Evaluation":
        """Score a model, with the options of `exemplar evaluate`. By default, by leave-one-out.

        >>> plurals.evaluate("aml", folds=10, group="lemma").accuracy  # doctest: +SKIP
        """
        from exemplar_store.studies.evaluating import evaluate

        return evaluate(self.access, model, **options)

    def compare(self, models: "Models", **options: Any) -> "Comparison":
        """Score several models on the same splits, with the options of `evaluate`.

        >>> plurals.compare({"MBL": "ib1", "AM": "aml"}, folds=10).agreement  # doctest: +SKIP
        """
        from exemplar_store.studies.comparing import compare

        return compare(self.access, models, **options)

    def wug(self, rows: Any, models: "Models" = "ib1", **options: Any) -> "WugTest":
        """Correlate people's ratings of candidate forms or outcomes with their probabilities."""
        from exemplar_store.studies.wugs import wug

        return wug(self.access, rows, models, **options)

    def curve(self, models: "Models" = "ib1", **options: Any) -> "Curve":
        """Follow accuracy, or the weights of features, as the memory grows."""
        from exemplar_store.studies.curves import curve

        return curve(self.access, models, **options)

    def tune(self, model: str, grid: Mapping[str, Sequence[Any]], **options: Any) -> "Tuning":
        """Try every combination of some options, and score the winner on other items."""
        from exemplar_store.studies.tuning import tune

        return tune(self.access, model, grid, **options)

    def importance(self, model: str = "ib1", **options: Any) -> "Importance":
        """How much accuracy each feature is worth, found by leaving it out or permuting it."""
        from exemplar_store.studies.importance import importance

        return importance(self.access, model, **options)

    def score(
        self, rows: Any, model: str = "ib1", *, as_of: int | None = None, **options: Any
    ) -> "Scored":
        """Give rows back, as dicts, with the score, probability and rank of their own outcomes."""
        from exemplar_store.queries.scoring import score

        return score(self._query(model, as_of), Source.of(rows, **options))

    def weights(
        self,
        model: str = "ib1",
        *,
        save: bool = False,
        matrix: str | None = None,
        as_of: int | None = None,
    ) -> "FeatureWeights | CueWeights":
        """IB1's weights of features, or those from cues to outcomes of `ndl` and `rw`.

        `save` keeps those of `rw` in the database, so that later queries learn only what is new.
        `matrix` gives M, N, C or O of the equations that `ndl` solves.
        """
        from exemplar_store.queries.weights import weights

        return weights(self._query(model, as_of), save, matrix)

    def trace(
        self, pairs: "Sequence[Pair]", model: str = "rw", *, as_of: int | None = None
    ) -> "Trajectories":
        """Follow some weights, each named by its cue and its outcome, from event to event."""
        from exemplar_store.queries.weights import trajectories

        return trajectories(self._query(model, as_of), pairs)

    def info(self, *, as_of: int | None = None) -> "Info":
        from exemplar_store.queries.describing import describe

        return describe(self.access, arguments.whole_or_none("as_of", as_of))

    def log(self) -> list[Revision]:
        with self.access.reading() as view:
            return view.log()

    def rows(self, *, derived: bool = False, as_of: int | None = None) -> Iterator[dict[str, str]]:
        """The exemplars in order of arrival, with the columns that rules made if `derived`."""
        from exemplar_store.queries.exporting import rows

        return rows(self.access, derived, arguments.whole_or_none("as_of", as_of))

    def export(
        self,
        target: Path | BinaryIO,
        format: str | None = None,
        *,
        counts: str | None = None,
        derived: bool = False,
        as_of: int | None = None,
    ) -> None:
        """Write the exemplars, or the `cue-outcome` or `cue-cue` counts. The default is CSV."""
        from exemplar_store.core.files import writing
        from exemplar_store.formats import format_of
        from exemplar_store.queries.exporting import export

        as_of = arguments.whole_or_none("as_of", as_of)
        if not isinstance(target, str | os.PathLike):
            if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
                raise arguments.wrong("target", "a path or a file open in binary mode", target)
            return export(self.access, target, format or "csv", counts, derived, as_of)
        if not format and os.fspath(target).lower().removesuffix(".gz").endswith(_FOREIGN):
            raise InputError(
                f"No format that can be written goes by the name {target}. End it in .csv, .tsv, "
                ".jsonl, .xlsx or .parquet, or name the format."
            )
        with writing(target) as file:
            format = format or format_of(target) or "csv"
            return export(self.access, file, format, counts, derived, as_of)

    def forget(
        self,
        where: Values | None = None,
        *,
        label: str | None = None,
        revision: int | None = None,
        purge: bool = False,
        dry_run: bool = False,
    ) -> "Receipt":
        """Forget the rows that have all these values, this label, and came in this revision.

        Earlier revisions keep them, unless `purge` erases every forgotten row for good.
        """
        from exemplar_store.intake.editing import Choice, forget, would_forget

        where = arguments.values("where", {} if where is None else where)
        choice = Choice(where, label, arguments.whole_or_none("revision", revision))
        purge = arguments.flag("purge", purge)
        return (would_forget if dry_run else forget)(self.access, choice, purge)

    def correct(self, where: Values, changes: Values) -> "Receipt":
        """Give new values to the rows that have all of `where`. They keep their places."""
        from exemplar_store.intake.editing import correct

        return correct(
            self.access, arguments.values("where", where), arguments.values("changes", changes)
        )

    def alter(
        self,
        *,
        add: str | Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        feature: str | Sequence[str] = (),
        symbolic: str | Sequence[str] = (),
        **roles: Any,
    ) -> "Receipt":
        """Rename columns, then add some, then give roles and rules as `Store.ingest` does."""
        from exemplar_store.intake.altering import alter

        said = Source.of(None, **roles)
        return alter(
            self.access,
            said.roles,
            arguments.texts("add", add),
            arguments.pairs("rename", rename or {}),
            arguments.texts("feature", feature),
            arguments.texts("symbolic", symbolic),
            said.decimal,
        )

    def check(self, *, repair: bool = False) -> list[str]:
        """Recount everything and list what differs. `repair` then rebuilds the counts."""
        from exemplar_store.intake.editing import check

        return check(self.access, repair)

    def _add(self, source: Source, manner: "Manner") -> "Receipt":
        from exemplar_store.intake.adding import add

        return add(self.access, source, manner)

    def _has_sets(self) -> bool:
        layout = self.access.layout()
        return bool(layout and layout.separators)

    def _query(
        self,
        model: str,
        as_of: int | None,
        explain: bool = False,
        engine: str = "auto",
        top: int | str | None = None,
    ) -> Classifying:
        model, as_of = arguments.text("model", model), arguments.whole_or_none("as_of", as_of)
        return Classifying(self.access, model, explain, engine, as_of, top)
