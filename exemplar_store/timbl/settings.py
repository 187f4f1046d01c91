"""From TiMBL's flags to a model spec, and to the name that TiMBL gives its output."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from exemplar_store.core.errors import InputError
from exemplar_store.models.mbl.settings import BY_NUMBER, BY_OUTCOMES, BY_VECTOR
from exemplar_store.timbl.flags import NUMBER, Flags, chosen

CLASS, WEIGHT, OCCURRENCES = "class", "weight", "occurrences"
"""The columns of a memory, besides its features."""
WEIGHTINGS = {"nw": "none", "gr": "gr", "ig": "ig", "sv": "sv", "x2": "chi2"}
_NUMBERED_WEIGHTINGS = {"0": "nw", "1": "gr", "2": "ig", "3": "x2", "4": "sv"}
_MODELS = {"0": "ib1", "1": "igtree", "2": "tribl", "3": "ib2", "4": "tribl2", "IG": "igtree"}
_IGNORE = "ignore"
METRICS = {
    "O": "overlap",
    "M": "mvdm",
    "J": "jeffrey",
    "S": "js",
    "L": "levenshtein",
    "DC": "dice",
    "C": "cosine",
    "D": "dot",
    "N": "numeric",
    "E": "euclidean",
    "I": _IGNORE,
}
_OF_NUMBERS = (*BY_NUMBER, *BY_VECTOR)
DECAYS = {"Z": "none", "ID": "inverse", "IL": "linear", "ED": "exponential"}


class Shape(NamedTuple):
    """What TiMBL fixes when it builds an instance base, and `-i` therefore brings back."""

    model: str
    ignored: list[int]
    numeric: list[int]
    bins: int
    exemplar_weights: bool
    weights: list[float]
    """Of the features that are not ignored."""


def feature(number: int) -> str:
    return f"f{number}"


def model_of(flags: Flags) -> str:
    names = _MODELS | {name.upper(): name for name in _MODELS.values()}
    return chosen("-a", flags.get("-a", "0"), names)


def general_metric(flags: Flags) -> str:
    return chosen("-m", flags.get("-m", "O").partition(":")[0], METRICS)


def decay_of(flags: Flags) -> dict[str, str]:
    # TiMBL takes ED2 for ED:2.
    name, *numbers = re.sub("(?i)^ED(?=[0-9.])", "ED:", flags.get("-d", "Z")).split(":")
    decay = chosen("-d", name, DECAYS)
    if len(numbers) > 2 * (decay == "exponential") or not all(map(NUMBER.fullmatch, numbers)):
        raise InputError("-d takes Z, ID, IL, ED:alpha or ED:alpha:beta.")
    options = {} if decay == "none" else {"decay": decay}
    return options | dict(zip(("alpha", "beta"), numbers, strict=False))


def weighting_named(text: str) -> str | None:
    """TiMBL's name for a weighting that is given by name or number. None for any other text."""
    if text.lower() in ("5", "sd"):
        raise InputError("There is no standard deviation weighting. Choose -w from 0 to 4.")
    name = _NUMBERED_WEIGHTINGS.get(text, text.lower())
    return name if name in WEIGHTINGS else None


@dataclass(frozen=True)
class Settings:
    flags: Flags
    width: int
    """The number of features."""
    saved: Shape | None = None

    @cached_property
    def model(self) -> str:
        return model_of(self.flags)

    @property
    def weighting(self) -> str | None:
        """TiMBL's name for it, or None where `-w` names a file."""
        return weighting_named(self.flags.get("-w", "gr"))

    @cached_property
    def metrics(self) -> dict[int, str]:
        """The metric of each feature that is not ignored, by its number."""
        general, exceptions = general_metric(self.flags), self._exceptions()
        if self.saved:
            inherited = dict.fromkeys(self.saved.ignored, _IGNORE)
            if general not in _OF_NUMBERS:
                inherited |= dict.fromkeys(self.saved.numeric, "numeric")
            for number, metric in inherited.items():
                given = exceptions.setdefault(number, metric)
                if given != metric and not {given, metric} <= {*BY_NUMBER}:
                    raise InputError(
                        f"The base of -i was saved with feature {number} set to {metric}. "
                        "Leave that feature out of -m, or save the base again."
                    )
        metrics = dict.fromkeys(range(1, self.width + 1), general) | exceptions
        if used := {number: metric for number, metric in metrics.items() if metric != _IGNORE}:
            return used
        raise InputError("-m ignores every feature. Keep at least one.")

    @property
    def numeric(self) -> list[int]:
        return [number for number, metric in self.metrics.items() if metric in _OF_NUMBERS]

    @property
    def bins(self) -> int:
        bins = self.flags.whole("-B")
        if self.saved and bins not in (None, self.saved.bins):
            raise InputError(f"The base of -i was saved with -B{self.saved.bins}. Leave -B out.")
        return bins or (self.saved.bins if self.saved else 20)

    @property
    def exemplar_weights(self) -> bool:
        return self.flags.get("-s", "0") != "0"

    def shape(self, weights: Mapping[int, float]) -> Shape:
        ignored = [number for number in range(1, self.width + 1) if number not in self.metrics]
        return Shape(
            self.model, ignored, self.numeric, self.bins, self.exemplar_weights, [*weights.values()]
        )

    def weighing_spec(self, weighting: str) -> str:
        """A spec whose weights are those of the features under this weighting."""
        return self._spelled("ib1", self._differences() | self._weighted(weighting))

    def spec(self, own_weights: Mapping[int, float]) -> str:
        """Flags that TiMBL accepts where they do nothing are left out, since a spec refuses them.

        IGTree has no metrics, so it needs `own_weights` if some feature is numeric.
        """
        flags, model = self.flags, self.model
        weighting = None if own_weights else self.weighting
        searches = model != "igtree"
        options = (self._differences() if searches else {}) | decay_of(flags)
        options |= self._weighted(weighting) if weighting else {}
        options |= {f"weight.{feature(n)}": repr(w) for n, w in own_weights.items()}
        estimates = weighting not in (None, "nw") or self._uses(*BY_OUTCOMES, *BY_NUMBER)
        shortcuts = model in ("ib1", "ib2", "tribl") and not self._uses(*BY_VECTOR)
        for key, value, applies in (
            ("q", flags.get("-q"), model == "tribl"),
            ("bootstrap", flags.get("-b"), model == "ib2"),
            ("k", flags.get("-k"), "-k" in flags and searches),
            ("threshold", flags.get("-L"), "-L" in flags and searches and self._uses(*BY_OUTCOMES)),
            ("exact", "never", flags.reports & {"n", "k"} and shortcuts),
            ("exact", "true", "+x" in flags and shortcuts),
            ("diversify", "true", flags.on("--Diversify")),
            ("statistics", "frozen", flags.on("--sloppy") and estimates),
            ("ties", "random", "-R" in flags),
            ("seed", flags.get("-R"), "-R" in flags),
            ("exemplar_weights", WEIGHT, self.exemplar_weights),
        ):
            options |= {key: value} if applies else {}
        return self._spelled(model, options)

    def output_name(self, test: str, leave_one_out: bool) -> str:
        flags, weighting = self.flags, self.weighting or "ud"
        model = f"TRIBL-{flags.get('-q')}" if self.model == "tribl" else self.model.upper()
        parts = [
            "LOO" if leave_one_out else model,
            flags.get("-m", "O"),
            f"L{flags.get('-L')}" if "-L" in flags else "",
            weighting,
            f"k{flags.get('-k', '1')}",
            flags.get("-d"),
        ]
        if self.model == "igtree":
            parts = ["IGTree", weighting]
        return ".".join(filter(None, [test, *parts, "X" * ("+x" in flags), "out"]))

    def _differences(self) -> dict[str, str]:
        """The options that say how values differ, which the feature weights depend on too."""
        general = general_metric(self.flags).replace(_IGNORE, "overlap")
        options = {f"metric.{feature(n)}": m for n, m in self.metrics.items() if m != general}
        return {"metric": general, **options} if options or general != "overlap" else {}

    def _weighted(self, weighting: str) -> dict[str, str]:
        binned = weighting != "nw" and self.numeric
        return {"weighting": WEIGHTINGS[weighting]} | ({"bins": str(self.bins)} if binned else {})

    def _spelled(self, model: str, options: Mapping[str, str]) -> str:
        for value in options.values():
            if not re.fullmatch(r"[\w.+-]*", value):
                raise InputError(f"{value!r} is no number. Check the flags.")
        settings = {**options, "features": "+".join(map(feature, self.metrics))}
        return f"{model}:" + ",".join(f"{key}={value}" for key, value in settings.items())

    def _uses(self, *metrics: str) -> bool:
        return any(metric in metrics for metric in self.metrics.values())

    def _exceptions(self) -> dict[int, str]:
        metrics: dict[int, str] = {}
        for exception in filter(None, self.flags.get("-m").split(":")[1:]):
            name, ranges = re.split("(?<=[A-Za-z])(?=[0-9])|$", exception, maxsplit=1)
            metric = chosen("-m", name, METRICS)
            for number in (n for part in ranges.split(",") for n in self._numbers(part)):
                if metrics.setdefault(number, metric) != metric:
                    raise InputError(f"-m gives feature {number} two metrics. Keep one.")
        return metrics

    def _numbers(self, text: str) -> range:
        found = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= self.width:
            raise InputError(
                f"In -m, {text!r} is no feature or range of features from 1 to {self.width}. "
                "Write it as -mM:N1,3-5:I2."
            )
        return range(int(found[1]), int(found[2] or found[1]) + 1)
