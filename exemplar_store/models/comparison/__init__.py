"""What the theories are compared with: two baselines, and the classifiers of other libraries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exemplar_store.core.errors import ModelError
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.models.discrimination import settings
from exemplar_store.models.formula import parse_formula
from exemplar_store.models.options import Definition, Need, Option, choice, quoted, real, whole


def groups_named(formula: str | None, layout: Layout) -> tuple[Column, ...]:
    """The columns of `groups=Section+Author`."""
    if formula is None:
        return ()
    open_to = layout.having(Role.FEATURE, Role.IGNORED, Role.LABEL)
    as_features = Layout(tuple(replace(column, role=Role.FEATURE) for column in open_to))
    terms = parse_formula(formula, as_features, interactions=False)
    groups = tuple(layout[column.name] for (column,) in terms)
    for column in groups:
        if column.separator:
            raise ModelError(f"{column.name!r} holds sets, so it cannot be one of the groups.")
    return groups


def _settle_groups(key: str, value: str, layout: Layout) -> str:
    return "+".join(quoted(column.name) for column in groups_named(value, layout))


def _complete(options: Mapping[str, str], features: Sequence[Column]) -> Mapping[str, str]:
    """The bins are NDL's, but numbers stay numbers unless some are asked for."""
    if options.get("kernel") == "linear" and "gamma" in options:
        raise ModelError("gamma applies only with kernel=rbf. Leave it out.")
    implied = settings.complete({**options, "duplicates": "once"}, features)
    return {
        key: value
        for key, value in implied.items()
        if key in options or (key.startswith("bins.") and "bins" in options)
    }


def _fitted(classifier: str, scores: str, **options: Option) -> Definition:
    return Definition(
        f"comparison.{classifier}",
        options | {"absent": settings.ABSENT, "bins": settings.BINS, "cuts": settings.CUTS},
        scores,
        lambda spec: Need.PATTERNS,
        interactions=True,
        complete=_complete,
        slow=lambda spec: True,
    )


def _baseline(classifier: str, **options: Option) -> Definition:
    return Definition(f"comparison.{classifier}", options, "frequency", lambda spec: Need.COUNTS)


_SEED = whole(0, most=2**32 - 1)

MODELS = {
    "majority": _baseline("baselines.Majority"),
    "chance": _baseline("baselines.Chance", seed=_SEED),
    "logistic": _fitted("logistic.Logistic", "logit", penalty=real(0, 0, 1e12)),
    "mixed": _fitted("mixed.Mixed", "logit", groups=Option(None, _settle_groups)),
    "svm": _fitted(
        "machines.SVM",
        "output",
        kernel=choice("rbf", "linear"),
        cost=real(1, 1e-6, 1e6),
        gamma=real(None, 1e-9, 1e6),
    ),
    "forest": _fitted(
        "machines.Forest", "output", trees=whole(100, 1, 10_000), leaf=whole(1, 1), seed=_SEED
    ),
    "mlp": _fitted(
        "machines.MLP",
        "output",
        hidden=whole(50, 1, 10_000),
        epochs=whole(200, 1, 100_000),
        rate=real(0.001, 1e-9, 1),
        penalty=real(0.0001, 0, 1e6),
        seed=_SEED,
    ),
}
