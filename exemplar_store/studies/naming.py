"""Short names for the models of a study."""

from collections import Counter
from collections.abc import Mapping, Sequence

from exemplar_store.core.errors import InputError
from exemplar_store.intake import arguments

Models = str | Sequence[str] | Mapping[str, str]
"""Specs, or a dict from the names that tables and figures are to use to specs."""

_MOST_MODELS = 30
_LONGEST_NAME = 20


def named(models: Models) -> dict[str, str]:
    """A spec goes by its own text if that is short, and else by its model and its place."""
    if isinstance(models, Mapping):
        found = arguments.pairs("models", models)
    else:
        specs = [spec.strip() for spec in arguments.texts("models", models)]
        for spec in (spec for spec, count in Counter(specs).items() if count > 1):
            raise InputError(f"The model {spec!r} is given twice. Keep one.")
        kinds = [spec.partition(":")[0].partition("@")[0] for spec in specs]
        counts = Counter(kinds)
        found = {
            spec if len(spec) <= _LONGEST_NAME else kind + f" #{place}" * (counts[kind] > 1): spec
            for place, (spec, kind) in enumerate(zip(specs, kinds, strict=True), 1)
        }
    if not 1 <= len(found) <= _MOST_MODELS:
        raise InputError(f"Give from 1 to {_MOST_MODELS} models, each with --model.")
    if not all(map(str.strip, found)):
        raise InputError("A model's name cannot be empty.")
    return found
