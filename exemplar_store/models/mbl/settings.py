"""The options of memory-based learning, and the rules by which they go together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from exemplar_store.core.errors import ModelError
from exemplar_store.core.layout import Column
from exemplar_store.models.options import Need, choice, optional_choice, quoted, real, whole

if TYPE_CHECKING:
    from exemplar_store.models.spec import Spec

# The metrics, by what they compare.
BY_OUTCOMES = ("mvdm", "jeffrey", "js")
BY_SPELLING = ("levenshtein", "dice")
BY_NUMBER = ("numeric", "euclidean")
BY_VECTOR = ("cosine", "dot")


WEIGHTS = {
    "weighting": optional_choice("gr", "ig", "chi2", "sv", "none"),
    "weight": real(None, 0, 1e100)._replace(per_feature=True),
    "diversify": optional_choice("false", "true"),
    "bins": whole(None, 2, 10_000),
    "binning": optional_choice("timbl", "equal"),
}
DISTANCE = WEIGHTS | {
    "metric": choice(
        "overlap", *BY_OUTCOMES, *BY_SPELLING, *BY_VECTOR, *BY_NUMBER, "jaccard"
    )._replace(per_feature=True),
    "threshold": whole(None, 1),
}
VOTING = {
    "k": whole(1, 1, 1_000_000),
    **{key: DISTANCE[key] for key in ("weighting", "metric")},
    "decay": choice("none", "inverse", "linear", "exponential"),
    "alpha": real(None, 0, 1e100),
    "beta": real(None, 0, 10),
    "exact": optional_choice("false", "true", "never"),
    "ties": optional_choice("frequency", "random"),
    "seed": whole(None),
}
HOLDING_OUT = {"statistics": optional_choice("recomputed", "frozen")}

# A spec leaves out what is switched off.
_OFF = ("false", "frequency", "recomputed")
_SWITCHES = ("diversify", "exact", "binary", "ties", "statistics")


def metric_of(options: Mapping[str, str], feature: Column) -> str:
    """A feature's own metric, or else the one that its declaration and the general one imply."""
    general = options.get("metric", "overlap")
    if own := options.get(f"metric.{quoted(feature.name)}"):
        return own
    if general in BY_VECTOR:
        return general
    if feature.separator:
        return "jaccard"
    if feature.numeric and general not in BY_NUMBER:
        return "numeric"
    return "overlap" if general == "jaccard" else general


def need(spec: "Spec") -> Need:
    """A mask tells only whether values are equal."""
    by_masks = "binary" not in spec.options and all(
        metric_of(spec.options, feature) == "overlap" and not feature.separator
        for feature in spec.features
    )
    return Need.MASKS if by_masks else Need.PATTERNS


def complete(given: Mapping[str, str], features: Sequence[Column]) -> dict[str, str]:
    """Spell out what the columns and the other options imply, and refuse what would do nothing."""
    options = {
        key: value for key, value in given.items() if not (key in _SWITCHES and value in _OFF)
    }
    metrics = [metric_of(options, feature) for feature in features]
    for feature, metric in zip(features, metrics, strict=True):
        if metric != options.get("metric", metric) and (feature.numeric or feature.separator):
            options[f"metric.{quoted(feature.name)}"] = metric
    for complaint in _conflicts(options, features, metrics):
        raise ModelError(complaint)

    unweighted = any(f"weight.{quoted(feature.name)}" not in options for feature in features)
    weighs = unweighted and options.get("weighting") != "none"
    binned = weighs and any(
        metric in BY_NUMBER + BY_VECTOR and f"weight.{quoted(feature.name)}" not in options
        for feature, metric in zip(features, metrics, strict=True)
    )
    by_outcomes = any(metric in BY_OUTCOMES for metric in metrics)
    ranged = "metric" in options and any(metric in BY_NUMBER for metric in metrics)
    counts = weighs or by_outcomes or ranged
    exponential = options.get("decay") == "exponential"
    for key, default, applies, where in (
        ("weighting", "gr", unweighted, "where some feature has no weight.COL"),
        ("threshold", "1", by_outcomes, "to the metrics mvdm, jeffrey and js"),
        ("bins", "20", binned, "to numeric features whose weights are computed"),
        ("binning", "timbl", binned, "to numeric features whose weights are computed"),
        ("alpha", "1", exponential, "with decay=exponential"),
        ("beta", "1", exponential, "with decay=exponential"),
        ("seed", "0", "ties" in options, "with ties=random"),
        ("statistics", None, counts, "where weights or metrics are derived from the exemplars"),
        ("exact", None, metrics[0] not in BY_VECTOR, "to other metrics than cosine and dot"),
        ("binary", None, "overlap" in metrics, "to features under the overlap metric"),
    ):
        if key in options and not applies:
            raise ModelError(f"{key}={options[key]} applies only {where}. Leave it out.")
        if applies and default:
            options.setdefault(key, default)
    return options


def _conflicts(
    options: Mapping[str, str], features: Sequence[Column], metrics: Sequence[str]
) -> Iterator[str]:
    general = options.get("metric")
    if "weight" in options:
        yield "A weight belongs to one feature. Write weight.COL=, or choose a weighting=."
    if int(options.get("q", 0)) > len(features):
        yield f"q={options['q']} is more than the {len(features)} features. Lower it."
    if general == "jaccard" and general not in metrics:
        yield "metric=jaccard compares sets, and no feature holds any. Declare one with --set."
    if general in BY_VECTOR and ("sensitivity" in options or "exemplar_weights" in options):
        yield f"metric={general} gives no distance that can be scaled. Use metric=numeric."
    if "binary" in options and "diversify" in options:
        yield "diversify=true shifts the weights of features, not those of binary=true. Drop one."
    for feature, metric in zip(features, metrics, strict=True):
        name = quoted(feature.name)
        if (metric in BY_VECTOR or general in BY_VECTOR) and metric != general:
            yield (
                f"metric.{name}={metric} cannot go with metric={general}: cosine and dot compare "
                "all features at once. Give them as metric=, with no metric.COL=."
            )
        if metric == "jaccard" and not feature.separator:
            yield f"metric.{name}=jaccard compares sets, and {name} holds none. Use overlap."
        if feature.separator and metric not in ("jaccard", "overlap", *BY_OUTCOMES):
            yield f"{name} holds sets, which {metric} cannot compare. Use jaccard."
        if "binary" in options and metric == "overlap" and f"weight.{name}" in options:
            yield f"binary=true weighs each value of {name}. Drop it or weight.{name}."
