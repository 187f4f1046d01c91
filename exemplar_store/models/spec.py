"""Model specs: the one string, `NAME[:key=value,...]`, that names a model and its options."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from exemplar_store.core.batch import clean, folded
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.layout import Column, Layout, Role

if TYPE_CHECKING:
    from exemplar_store.core.evidence import Evidence
    from exemplar_store.models.classifier import Classifier

Choices = tuple[str, ...] | range

# The first choice is the default.
OPTIONS: dict[str, dict[str, Choices]] = {
    "ib1": {
        "k": range(1, 1_000_001),
        "weighting": ("gr", "ig", "chi2", "sv", "none"),
        "metric": ("overlap",),
        "decay": ("none",),
    },
    "aml": {
        "counting": ("quadratic", "linear"),
        "given": ("include", "exclude"),
        "nulls": ("value", "exclude", "match", "mismatch"),
        "selection": ("plurality",),
    },
    "ndl": {"probabilities": ("clip", "acts2probs")},
}
_SHARED: dict[str, Choices] = {"frequency": ("token", "type")}

_SETTING = re.compile(r"(?:`[^`]*`|[^,])+")
_TERM = re.compile(r"\s*([+-]?)\s*(?:`((?:[^`]|``)+)`|([^`+-]+))\s*")
_PLAIN_NAME = re.compile(r"\w[\w.]*")


@dataclass(frozen=True, eq=False)
class Spec:
    """A model with every option settled."""

    name: str
    options: Mapping[str, str]
    features: tuple[Column, ...]

    def __getitem__(self, key: str) -> str:
        return self.options[key]

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        formula = "+".join(_quoted(feature.name) for feature in self.features)
        settings = {**self.options, "features": formula}
        return f"{self.name}:" + ",".join(f"{key}={value}" for key, value in settings.items())

    @property
    def by_type(self) -> bool:
        return self["frequency"] == "type"

    @property
    def needs_snapshot(self) -> bool:
        """Whether the model reads more of the exemplars than match masks and count tables hold."""
        return self.by_type or self.options.get("probabilities") == "acts2probs"

    def classifier(self, evidence: "Evidence") -> "Classifier":
        # Only the model in use is imported, which a one-item query notices.
        model = getattr(import_module(f"exemplar_store.models.{self.name}"), self.name.upper())
        classifier: Classifier = model(self, evidence)
        return classifier


@lru_cache(256)
def parse_spec(text: str, layout: Layout) -> Spec:
    name, _, rest = (part.strip() for part in clean(text).partition(":"))
    name = name.lower()
    if name not in OPTIONS:
        raise ModelError(unknown("model", name, OPTIONS))
    known = OPTIONS[name] | _SHARED
    given: dict[str, str] = {}
    for setting in _SETTING.findall(rest):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ModelError(f"The model option {setting!r} has no value. Write it as key=value.")
        if key not in known and key != "features":
            raise ModelError(unknown(f"{name} option", key, [*known, "features"]))
        if key in given:
            raise ModelError(f"The model option {key!r} is given twice. Keep one.")
        given[key] = value
    options = {key: _choose(key, given.get(key), choices) for key, choices in known.items()}
    return Spec(name, options, _features(given.get("features", "."), layout))


def _choose(key: str, value: str | None, choices: Choices) -> str:
    if value is None:
        return str(choices[0])
    if isinstance(choices, range):
        if re.fullmatch(r"[0-9]{1,18}", value) and int(value) in choices:
            return str(int(value))
        raise ModelError(
            f"{key}={value} is not a whole number from {choices[0]} to {choices[-1]:,}."
        )
    if value not in choices:
        raise ModelError(unknown(key, value, choices))
    return value


def _features(formula: str, layout: Layout) -> tuple[Column, ...]:
    """Read `a+b` or `.-c`. The features come in the memory's order, however they were listed."""
    chosen: set[Column] = set()
    end = 0
    while end < len(formula):
        term = _TERM.match(formula, end)
        if term is None or (end and not term[1]):
            raise ModelError(
                f"Cannot read the formula {formula!r}. Write it as a+b or .-c, with backticks "
                "around a name that holds +, - or a comma."
            )
        sign, quoted, plain = term.groups()
        if plain and plain.strip() == ".":
            named = set(layout.features)
        else:
            named = {_feature(quoted.replace("``", "`") if quoted else plain.strip(), layout)}
        chosen = chosen - named if sign == "-" else chosen | named
        end = term.end()
    if not chosen:
        raise ModelError(f"The formula {formula!r} leaves no feature. Write it as a+b or .-c.")
    return tuple(feature for feature in layout.features if feature in chosen)


def _feature(name: str, layout: Layout) -> Column:
    column = layout.by_name.get(folded(name))
    if column is None:
        raise ModelError(unknown("feature", name, (_quoted(f.name) for f in layout.features)))
    if column.role != Role.FEATURE:
        raise ModelError(
            f"The column {column.name!r} has the role '{column.role}', so no model reads it as a "
            "feature. Leave it out, or change its role with `exemplar alter`."
        )
    return column


def _quoted(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else "`" + name.replace("`", "``") + "`"
