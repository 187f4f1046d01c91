"""The options that say what is a cue, and how salient it is."""

import re
from collections.abc import Mapping, Sequence

from exemplar_store.core.errors import ModelError
from exemplar_store.core.layout import Column, Layout
from exemplar_store.models.options import Option, quoted, real, unquoted, whole

RATE = real(0.1, least=0, most=1)

_MEMBER = r"(?:`[^`]*`|[^|`])+"


def members(text: str | None) -> list[str]:
    """The parts of `a|b|c`. Backticks protect a bar."""
    return [member.strip() for member in re.findall(_MEMBER, text or "")]


def saliences(text: str | None) -> list[tuple[str, str]]:
    """The cues and rates of `cue:0.2|cue:0.05`."""
    parts = (member.rpartition(":") for member in members(text))
    return [(unquoted(cue.strip()), rate.strip()) for cue, _, rate in parts]


def complete(options: Mapping[str, str], features: Sequence[Column]) -> Mapping[str, str]:
    """Spell out the bins of each numeric feature, and refuse the options that can do nothing."""
    if options.get("order") == "arrival" and options["seed"] != "0":
        raise ModelError("The seed is for shuffling. Add order=shuffled, or leave it out.")
    if options["duplicates"] == "keep" and options.get("solver") == "iterative":
        raise ModelError("duplicates=keep has only the dense solver. Leave solver out.")
    implied = {}
    for feature in features:
        bins, cuts = (f"{key}.{quoted(feature.name)}" for key in ("bins", "cuts"))
        given = (bins in options) + (cuts in options)
        if given and not feature.numeric:
            raise ModelError(
                f"Only numbers have bins, and {feature.name!r} holds symbols. Change that with "
                "`exemplar alter --numeric`."
            )
        if given > 1:
            raise ModelError(f"Give either bins or cuts for {feature.name!r}, not both.")
        if feature.numeric and not given:
            implied[bins] = options.get("bins", "2")
    if "bins" in options and not implied:
        raise ModelError("bins= is for numeric features, and none is left for it. Leave it out.")
    return {key: value for key, value in options.items() if key != "bins"} | implied


def _check_list(key: str, value: str, example: str) -> None:
    if not re.fullmatch(rf"{_MEMBER}(\|{_MEMBER})*", value) or not all(members(value)):
        raise ModelError(f"Cannot read {key}={value}. Write it as {key}={example}.")


def _settle_absent(key: str, value: str, layout: Layout) -> str:
    _check_list(key, value, "None|FALSE")
    return "|".join(map(quoted, sorted(set(map(unquoted, members(value))))))


def _settle_cuts(key: str, value: str, layout: Layout) -> str:
    if key == "cuts":
        raise ModelError(f"Cut points are for one feature. Write it as cuts.COL={value}.")
    _check_list(key, value, "4|8")
    cuts = {real(None).settle(key, cut, layout) for cut in members(value)}
    return "|".join(sorted(cuts, key=float))


def _settle_alphas(key: str, value: str, layout: Layout) -> str:
    _check_list(key, value, "cue:0.2|other:0.05")
    rates = saliences(value)
    if not all(cue for cue, _ in rates) or len(dict(rates)) < len(rates):
        raise ModelError(f"{key}={value} must name each cue once, as in {key}=cue:0.2|other:0.05.")
    return "|".join(
        f"{quoted(cue)}:{RATE.settle(key, rate, layout)}" for cue, rate in sorted(rates)
    )


ABSENT = Option(None, _settle_absent, per_feature=True)
BINS = whole(None, least=2, most=1_000)._replace(per_feature=True)
CUTS = Option(None, _settle_cuts, per_feature=True)
ALPHAS = Option(None, _settle_alphas)
