"""Which evidence a model gets: the count tables and SQL, or a snapshot."""

from dataclasses import replace

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Floats
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import InputError, ModelError, unknown
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.patterns import Patterns
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.kernels import while_loading
from exemplar_store.models.options import Need, unquoted
from exemplar_store.models.spec import Spec
from exemplar_store.store.views import View

ENGINES = ("auto", "sql", "snapshot")
# Loading a snapshot takes about as long as SQL takes over this many items.
_FEW_ITEMS = 3
# With more, nearly every pattern is a group of its own, and SQL takes longer than loading does.
_FEW_FEATURES = 20


def fitted(
    access: Access, view: View, spec: Spec, items: int, engine: str = "auto"
) -> tuple[Classifier, Evidence]:
    if spec.name == "rw" and engine == "auto":
        from exemplar_store.queries.saving import resumed

        if found := resumed(access, view, spec, lambda: snapshot_for(access, view, spec, items)):
            check_competitors(spec, found[1])
            return found
    evidence = _evidence(access, view, spec, items, engine)
    key = (str(spec), type(evidence), len(evidence.vocabulary))

    def fit() -> Classifier:
        check_competitors(spec, evidence)
        return spec.classifier(evidence)

    return access.cache(view).derived(view, key, fit), evidence


def check_competitors(spec: Spec, evidence: Evidence) -> None:
    if "competitors" in spec.options and len(evidence.outcomes):
        from exemplar_store.models.competitors import check_names

        check_names(spec["competitors"], evidence.vocabulary.names(evidence.outcomes))


def snapshot_for(access: Access, view: View, spec: Spec, items: int) -> Snapshot:
    cache = access.cache(view)

    def load() -> Snapshot:
        counted = view.head.is_latest and not spec.by_type
        if counted and spec.need < Need.EXEMPLARS:
            return cache.snapshot(view)
        counts = cache.snapshot(view).counts if counted else None
        key = ("snapshot", spec.by_type, spec.options.get("exemplar_weights"), spec.ignored)
        return cache.derived(
            view, key, lambda: Snapshot.of_exemplars(exemplars_for(access, view, spec), counts)
        )

    searches = spec.definition.scores in ("votes", "pointers")
    # Rescorla-Wagner's kernel runs over the memory, however few the items are.
    uses_kernels = spec.name == "rw" or (searches and items > 1_000)
    return while_loading(load, uses_kernels and view.head.next_pattern > 5_000)


def exemplars_for(access: Access, view: View, spec: Spec) -> Exemplars:
    exemplars = access.cache(view).exemplars(view)
    if name := spec.options.get("exemplar_weights"):
        exemplars = replace(
            exemplars, weights=_weights(view, view.head.layout[unquoted(name)].name)
        )
    if spec.ignored:
        exemplars = replace(exemplars, ignored=ignored_cells(view, [spec]))
    return exemplars.by_type() if spec.by_type else exemplars


def describer(exemplars: Exemplars, without: int = -1) -> Describe:
    """Describe patterns by these exemplars, less one entry."""

    def describe(patterns: Patterns) -> list[list[Json]]:
        own = exemplars.of_patterns(patterns.ids)
        own = own[exemplars.entries[own] != without] if without >= 0 else own
        return exemplars.take(own).described(patterns.ids)

    return describe


def stored_describer(view: View, evidence: Evidence) -> Describe:
    """Describe patterns by the exemplars that the evidence has, or else by fetching theirs."""
    if isinstance(evidence, Snapshot) and evidence.has_exemplars:
        return describer(evidence.exemplars)
    return lambda patterns: view.exemplars_of(patterns).described(patterns.ids)


def _evidence(access: Access, view: View, spec: Spec, items: int, engine: str) -> Evidence:
    cache = access.cache(view)
    if engine not in ENGINES:
        raise InputError(unknown("engine", engine, ENGINES))
    possible = view.head.is_latest and spec.need <= Need.MASKS
    if engine == "sql" and not possible:
        asked = (
            "an earlier revision" if spec.need <= Need.MASKS else f"{spec.name} with these options"
        )
        raise ModelError(
            f"SQL gives only present counts and matches, which do not serve {asked}. "
            "Use --engine auto or snapshot."
        )
    searches = items if spec.need == Need.MASKS else 0
    quick = access.sql_items + searches <= _FEW_ITEMS and len(spec.features) <= _FEW_FEATURES
    few = not searches or (quick and not cache.has_snapshot)
    if engine == "sql" or (engine == "auto" and possible and few):
        access.sql_items += searches
        return cache.sql(view)
    return snapshot_for(access, view, spec, items)


def ignored_cells(view: View, specs: list[Spec]) -> dict[str, Cells]:
    """The ignored columns that these models read, for each counted exemplar."""
    return {name: _cells(view, name) for name in {c.name for spec in specs for c in spec.ignored}}


def _cells(view: View, name: str) -> Cells:
    pages = (view.rows(page) for page in view.pages())
    return Cells.stack([batch.columns[name].take(held.frequency > 0) for held, batch in pages])


def _weights(view: View, name: str) -> Floats:
    from exemplar_store.intake.numbers import number, writes_decimal_commas

    cells = _cells(view, name)
    commas = writes_decimal_commas(cells.texts)

    def weight(text: str) -> float:
        try:
            if (value := float(number(text, None, commas))) >= 0:
                return value
        except ValueError:
            pass
        raise ModelError(
            f"An exemplar weight is a number of 0 or more, but {name!r} holds {text!r}. "
            "Put it right with `exemplar correct`."
        )

    return np.array(list(map(weight, cells.texts)))[cells.codes]
