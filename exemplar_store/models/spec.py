"""Model specs: the one string, `NAME[:key=value,...]`, that names a model and its options."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from exemplar_store.core.batch import clean
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.models import am, comparison, discrimination, mbl
from exemplar_store.models.formula import Term, feature_named, parse_formula, spell_formula
from exemplar_store.models.options import Definition, Need, Option, choice, quoted

if TYPE_CHECKING:
    from exemplar_store.core.evidence import Evidence
    from exemplar_store.models.classifier import Classifier

MODELS: dict[str, Definition] = mbl.MODELS | am.MODELS | discrimination.MODELS | comparison.MODELS

_SHARED = {
    "competitors": Option(None, lambda key, value, layout: value),
    "frequency": choice("token", "type"),
}
_SETTING = re.compile(r"(?:`[^`]*`|[^,])+")
_KEY = re.compile(r"((?:`[^`]*`|[^=`])*)=(.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Spec:
    """A model with every option settled."""

    name: str
    options: Mapping[str, str]
    terms: tuple[Term, ...]
    features: tuple[Column, ...]
    """Those that any term reads, in the memory's order."""
    groups: tuple[Column, ...] = ()
    """Those of a mixed model."""

    def __getitem__(self, key: str) -> str:
        return self.options[key]

    def __str__(self) -> str:
        return self._text

    def of_feature(self, key: str, feature: Column) -> str | None:
        """What was given as `key.COL=value`."""
        return self.options.get(f"{key}.{quoted(feature.name)}")

    @cached_property
    def _text(self) -> str:
        settings = {**self.options, "features": spell_formula(self.terms)}
        return f"{self.name}:" + ",".join(f"{key}={value}" for key, value in settings.items())

    @property
    def definition(self) -> Definition:
        return MODELS[self.name]

    @property
    def by_type(self) -> bool:
        return self["frequency"] == "type"

    @property
    def ignored(self) -> tuple[Column, ...]:
        """The groups that no pattern holds."""
        return tuple(column for column in self.groups if column.role != Role.FEATURE)

    @cached_property
    def need(self) -> Need:
        if "exemplar_weights" in self.options or self.ignored:
            return Need.EXEMPLARS
        return max(self.definition.need(self), Need.PATTERNS if self.by_type else Need.COUNTS)

    def classifier(self, evidence: "Evidence") -> "Classifier":
        module, _, name = f"{__package__}.{self.definition.classifier}".rpartition(".")
        classifier: Classifier = getattr(import_module(module), name)(self, evidence)
        return classifier


@lru_cache(256)
def parse_spec(text: str, layout: Layout) -> Spec:
    name, _, rest = (part.strip() for part in clean(text).partition(":"))
    name = name.lower()
    if name not in MODELS:
        raise ModelError(unknown("model", name, MODELS))
    known = {**MODELS[name].options, **_SHARED}
    given: dict[tuple[str, Column | None], str] = {}
    for key, value in _settings(rest):
        base, dot, column = key.partition(".")
        if key != "features" and (base not in known or (dot and not known[base].per_feature)):
            raise ModelError(unknown(f"{name} option", key, [*known, "features"]))
        place = (base, feature_named(column, layout) if dot else None)
        if place in given:
            raise ModelError(f"The model option {key!r} is given twice. Keep one.")
        given[place] = value
    formula = given.pop(("features", None), ".")
    groups = comparison.groups_named(given.get(("groups", None)), layout)
    terms = parse_formula(formula, layout, MODELS[name].interactions, groups)
    read = {feature for term in terms for feature in term}
    for group in filter(read.__contains__, groups):
        raise ModelError(f"{group.name!r} is among both the groups and the features. Keep one.")
    features = tuple(feature for feature in layout.features if feature in read)

    options = {}
    for base, option in known.items():
        if option.default is not None:
            options[base] = option.default
        for feature in (None, *features) if option.per_feature else (None,):
            if (base, feature) in given:
                key = f"{base}.{quoted(feature.name)}" if feature else base
                options[key] = option.settle(key, given.pop((base, feature)), layout)
    for base, left_out in given:
        assert left_out
        raise ModelError(f"{base}.{left_out.name} is for a feature that the formula leaves out.")
    if complete := MODELS[name].complete:
        implied, keys = complete(options, features), list(known)
        options = {key: implied[key] for key in sorted(implied, key=lambda k: _rank(k, keys))}
    return Spec(name, options, terms, features, groups)


def varied(text: str, changes: Mapping[str, str | None]) -> str:
    """The spec with some options replaced, and those that are given as None left out."""
    name, _, rest = text.partition(":")
    kept = [(key, value) for key, value in _settings(rest.strip()) if key not in changes]
    settings = [f"{key}={value}" for key, value in (*kept, *changes.items()) if value is not None]
    return f"{name}:{','.join(settings)}" if settings else name


def _rank(key: str, known: list[str]) -> tuple[int, str]:
    return known.index(key.partition(".")[0]), key


def _settings(text: str) -> Iterator[tuple[str, str]]:
    for setting in _SETTING.findall(text):
        if not (parts := _KEY.fullmatch(setting)):
            raise ModelError(f"The model option {setting!r} has no value. Write it as key=value.")
        yield parts[1].strip(), parts[2].strip()
