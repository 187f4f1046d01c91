"""From a model and some values of its options to the specs that a search tries."""

from collections.abc import Iterable, Mapping
from itertools import islice, product
from math import prod
from typing import NamedTuple

from exemplar_store.core.errors import InputError, LimitError, ModelError
from exemplar_store.core.layout import Layout
from exemplar_store.intake import arguments
from exemplar_store.models.spec import Spec, parse_spec, varied

MOST_CELLS = 2_000

Settings = dict[str, str]


class Combination(NamedTuple):
    settings: Settings
    """The options of the grid that apply to it."""
    text: str
    """The model as it was typed, with those options."""
    spec: Spec


def combinations(model: str, grid: object, layout: Layout) -> list[Combination]:
    """Each distinct spec once, with the grid's first option changing slowest.

    An option is left out of the combinations that it does not apply to, as alpha is with
    decay=none. A value that applies to none is an error.
    """
    values = _values(grid)
    for key in (key for key in values if varied(model, {key: None}) != varied(model, {})):
        raise ModelError(f"The model option {key!r} is given twice. Keep it in --grid alone.")
    found: dict[str, Combination] = {}
    refusals: dict[tuple[str, str], ModelError] = {}
    used: set[tuple[str, str]] = set()
    for chosen in product(*values.values()):
        wanted = dict(zip(values, chosen, strict=True))
        settings, refused = _applicable(model, wanted, layout)
        refusals |= {(key, wanted[key]): error for key, error in refused.items()}
        used |= settings.items()
        text = varied(model, settings)
        spec = parse_spec(text, layout)
        found.setdefault(str(spec), Combination(settings, text, spec))
    for setting in (setting for setting in refusals if setting not in used):
        raise refusals[setting]
    if len(found) < 2:
        raise InputError("The grid gives only one model. Give it more values, or use `evaluate`.")
    return list(found.values())


def _applicable(
    model: str, wanted: Settings, layout: Layout
) -> tuple[Settings, dict[str, ModelError]]:
    """The settings that go together, and why each of the others does not."""

    def attempt(keys: Iterable[str]) -> Spec | ModelError:
        try:
            return parse_spec(varied(model, {key: wanted[key] for key in keys}), layout)
        except ModelError as error:
            return error

    if isinstance(whole := attempt(wanted), Spec):
        return wanted, {}
    if not isinstance(base := attempt([]), Spec):
        raise whole
    # An option with a default is tried first, since the others depend on it.
    left = sorted(wanted, key=lambda key: key != "features" and key not in base.options)
    kept: list[str] = []
    spec = base
    while True:
        tried = {key: attempt([*kept, key]) for key in left}
        refused = {key: error for key, error in tried.items() if isinstance(error, ModelError)}
        if len(refused) == len(left):
            break
        key, spec = next((key, each) for key, each in tried.items() if isinstance(each, Spec))
        kept.append(key)
        left.remove(key)
    # To leave out one of these would try its default, which nobody asked for.
    for key in (key for key in refused if key == "features" or key in spec.options):
        raise refused[key]
    return {key: value for key, value in wanted.items() if key in kept}, refused


def _values(grid: object) -> dict[str, list[str]]:
    if not isinstance(grid, Mapping):
        raise arguments.wrong("grid", 'a dict of options and values, as in {"k": [1, 3]}', grid)
    values = {}
    for key, given in grid.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        values[arguments.text("grid", key).strip()] = [
            str(value).lower() if isinstance(value, bool) else str(value).strip()
            for value in islice(given if several else [given], MOST_CELLS + 1)
        ]
    if not values or not all(values.values()):
        raise InputError("Give each option to try with its values, as in --grid k=1,3,5.")
    if prod(map(len, values.values())) > MOST_CELLS:
        raise LimitError(f"A grid has at most {MOST_CELLS:,} combinations. Give it fewer values.")
    return values
