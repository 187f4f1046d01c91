"""Short names for the models of a study."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from exemplar_store.core.errors import InputError
from exemplar_store.intake import arguments

Models = str | Sequence[str] | Mapping[str, str]
"""Specs, or a dict from the names that tables and figures are to use to specs."""

_MOST_MODELS = 30
_LONGEST_NAME = 20
_OPTIONS = re.compile(r":.*?(?=@(loo|in-sample)$|$)", re.DOTALL)


def named(models: Models) -> dict[str, str]:
    """A spec goes by its own text if that is short, and else without its options."""
    if isinstance(models, Mapping):
        found = arguments.pairs("models", models)
    else:
        specs = [spec.strip() for spec in arguments.texts("models", models)]
        for spec in (spec for spec, count in Counter(specs).items() if count > 1):
            raise InputError(f"The model {spec!r} is given twice. Keep one.")
        short = [spec if len(spec) <= _LONGEST_NAME else _OPTIONS.sub("", spec) for spec in specs]
        found = {
            name + f" #{place}" * (name != spec and short.count(name) > 1): spec
            for place, (name, spec) in enumerate(zip(short, specs, strict=True), 1)
        }
    if not 1 <= len(found) <= _MOST_MODELS:
        raise InputError(f"Give from 1 to {_MOST_MODELS} models, each with --model.")
    if not all(map(str.strip, found)):
        raise InputError("A model's name cannot be empty.")
    return found


def with_models(facts: list[tuple[str, str]], names: Sequence[str]) -> list[tuple[str, str]]:
    """A result's facts, with each model's short name before its full spec."""
    others, models = facts[: -len(names)], facts[-len(names) :]
    pairs = zip(names, models, strict=True)
    return others + [(kind, f"{name} = {spec}") for name, (kind, spec) in pairs]
