"""From TiMBL's flags to a model spec, and to the name that TiMBL gives its output."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from exemplar_store.core.errors import InputError
from exemplar_store.models.mbl.settings import BY_NUMBER, BY_OUTCOMES, BY_VECTOR
from exemplar_store.timbl.flags import Flags, chosen

WEIGHTINGS = {"nw": "none", "gr": "gr", "ig": "ig", "sv": "sv", "x2": "chi2"}
_NUMBERED_WEIGHTINGS = {"0": "nw", "1": "gr", "2": "ig", "3": "x2", "4": "sv"}
_MODELS = {"0": "ib1", "1": "igtree", "2": "tribl", "3": "ib2", "4": "tribl2", "IG": "igtree"}
_IGNORE = "ignore"
_METRICS = {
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
_DECAYS = {"Z": "none", "ID": "inverse", "IL": "linear", "ED": "exponential"}
_AS_GIVEN = {"-q": "q", "-b": "bootstrap"}


def feature(number: int) -> str:
    return f"f{number}"


@dataclass(frozen=True)
class Settings:
    flags: Flags
    width: int
    """The number of features."""

    @property
    def model(self) -> str:
        names = _MODELS | {name.upper(): name for name in _MODELS.values()}
        return chosen("-a", self.flags.get("-a", "0"), names)

    @property
    def weighting(self) -> str | None:
        """TiMBL's name for it, or None where `-w` names a file."""
        text = self.flags.get("-w", "gr")
        if text.lower() in ("5", "sd"):
            raise InputError("There is no standard deviation weighting. Choose -w from 0 to 4.")
        name = _NUMBERED_WEIGHTINGS.get(text, text.lower())
        return name if name in WEIGHTINGS else None

    @property
    def metrics(self) -> dict[int, str]:
        """The metric of each feature that is not ignored, by its number."""
        general, *exceptions = self.flags.get("-m", "O").split(":")
        metrics = dict.fromkeys(range(1, self.width + 1), chosen("-m", general, _METRICS))
        for exception in exceptions:
            name, ranges = re.split("(?<=[A-Za-z])(?=[0-9])|$", exception, maxsplit=1)
            for part in ranges.split(","):
                metrics |= dict.fromkeys(self._numbers(part), chosen("-m", name, _METRICS))
        return {number: metric for number, metric in metrics.items() if metric != _IGNORE}

    @property
    def formula(self) -> str:
        return "+".join(map(feature, self.metrics)) or ".-."

    @property
    def differences(self) -> dict[str, str]:
        """The options that say how values differ, which the feature weights depend on too."""
        metrics = self.metrics
        general = max(metrics.values(), key=list(metrics.values()).count, default="overlap")
        # A numeric feature that holds no numbers falls back on the metric named first.
        if (
            named := chosen("-m", self.flags.get("-m", "O").partition(":")[0], _METRICS)
        ) != _IGNORE:
            general = named
        options = {f"metric.{feature(n)}": m for n, m in metrics.items() if m != general}
        return {"metric": general, **options} if options or general != "overlap" else {}

    def weighted(self, weighting: str) -> dict[str, str]:
        options = {"weighting": WEIGHTINGS[weighting]}
        if "-B" in self.flags and weighting != "nw" and self._uses(*BY_NUMBER, *BY_VECTOR):
            options["bins"] = self.flags.get("-B")
        return options

    def spec(self, own_weights: Mapping[int, float], exemplar_weights: str | None) -> str:
        """Flags that do nothing in TiMBL are left out, since a spec refuses them."""
        flags, weighting = self.flags, self.weighting
        options = self.differences | (self.weighted(weighting) if weighting else {})
        options |= {f"weight.{feature(n)}": repr(w) for n, w in own_weights.items()}
        options |= {key: flags.get(name) for name, key in _AS_GIVEN.items() if name in flags}
        options |= self._decay()
        estimates = weighting not in (None, "nw") or self._uses(*BY_OUTCOMES, *BY_NUMBER)
        shortcuts = self.model in ("ib1", "ib2", "tribl") and not self._uses(*BY_VECTOR)
        for key, value, applies in (
            ("k", flags.get("-k"), flags.get("-k", "1") != "1"),
            ("threshold", flags.get("-L"), "-L" in flags and self._uses(*BY_OUTCOMES)),
            ("exact", "true", "+x" in flags and shortcuts),
            ("diversify", "true", flags.on("--Diversify")),
            ("statistics", "frozen", flags.on("--sloppy") and estimates),
            ("ties", "random", "-R" in flags),
            ("seed", flags.get("-R"), "-R" in flags),
            ("exemplar_weights", exemplar_weights or "", exemplar_weights),
        ):
            options |= {key: value} if applies else {}
        return self.spelled(self.model, options)

    def spelled(self, model: str, options: Mapping[str, str]) -> str:
        for value in options.values():
            if not re.fullmatch(r"[\w.+-]*", value):
                raise InputError(f"{value!r} is no number. Check the flags.")
        settings = {**options, "features": self.formula}
        return f"{model}:" + ",".join(f"{key}={value}" for key, value in settings.items())

    def output_name(self, test: str, leave_one_out: bool) -> str:
        flags, weighting = self.flags, self.weighting or "ud"
        if self.model == "igtree" and not leave_one_out:
            return f"{test}.IGTree.{weighting}.out"
        model = f"TRIBL-{flags.get('-q', '1')}" if self.model == "tribl" else self.model.upper()
        parts = [
            "LOO" if leave_one_out else model,
            flags.get("-m", "O"),
            f"L{flags.get('-L')}" if "-L" in flags else "",
            weighting,
            f"k{flags.get('-k', '1')}",
            flags.get("-d"),
            "X" if "+x" in flags else "",
        ]
        return ".".join([test, *filter(None, parts), "out"])

    def _uses(self, *metrics: str) -> bool:
        return any(metric in metrics for metric in self.metrics.values())

    def _numbers(self, text: str) -> range:
        found = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", text)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= self.width:
            raise InputError(
                f"In -m, {text!r} is no feature or range of features from 1 to {self.width}. "
                "Write it as -mM:N1,3-5:I2."
            )
        return range(int(found[1]), int(found[2] or found[1]) + 1)

    def _decay(self) -> dict[str, str]:
        name, *numbers = self.flags.get("-d", "Z").split(":")
        decay = chosen("-d", name, _DECAYS)
        if len(numbers) > 2 * (decay == "exponential"):
            raise InputError("-d takes Z, ID, IL, ED:alpha or ED:alpha:beta.")
        options = {} if decay == "none" else {"decay": decay}
        return options | dict(zip(("alpha", "beta"), numbers, strict=False))
