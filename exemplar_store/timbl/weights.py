"""Feature weights as TiMBL reports, saves and reads them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log2
from typing import TYPE_CHECKING

from exemplar_store.core.errors import InputError
from exemplar_store.timbl.flags import NUMBER
from exemplar_store.timbl.settings import Settings, feature

if TYPE_CHECKING:
    from exemplar_store.queries.describing import Info

Weights = Mapping[int, float]
"""By the number of each feature that is not ignored."""

_TITLES = {"x2": "X-square", "sv": "Variance", "ig": "InfoGain", "gr": "GainRatio"}
_SECTION = re.compile(r"#\s*(nw|gr|ig|sv|x2|sd)")
_ENTRY = re.compile(rf"([0-9]{{1,9}})\s+(Ignore|{NUMBER.pattern})")


def computed(settings: Settings) -> list[str]:
    """The weightings that TiMBL works out, and so shows and saves."""
    every = settings.weighting in ("x2", "sv") or "-W" in settings.flags
    return list(_TITLES)[0 if every else 2 :]


def table(info: "Info", weightings: Mapping[str, Weights], width: int) -> Iterator[str]:
    yield f"Lines of data     : {info.tokens}"
    yield f"DB Entropy        : {_entropy(info):.8g}"
    yield from (f"Number of Classes : {len(info.outcomes)}", "")
    yield "\t".join(["Feats", "Vals", *(_TITLES[name] for name in weightings)])
    values = {column.name: column.values for column in info.columns}
    for number in range(1, width + 1):
        figures = "".join(f"\t{own[number]:#.8g}" for own in weightings.values() if number in own)
        counted = f"{values[feature(number)]:7}{figures}"
        yield f"{number:5}{counted if figures else ' (ignored) '}"
    yield ""


def listed(weights: Weights, width: int) -> Iterator[str]:
    return (f"Feature {n}\t : {weights.get(n, 0):.15f}" for n in range(1, width + 1))


def saved(info: "Info", weightings: Mapping[str, Weights], width: int) -> Iterator[str]:
    yield f"# DB Entropy: {_entropy(info):g}"
    yield f"# Classes: {len(info.outcomes)}"
    yield f"# Lines of data: {info.tokens}"
    for name, own in weightings.items():
        yield from (f"# {name}", "# Fea.\tWeight")
        for number in range(1, width + 1):
            yield f"{number}\t{own[number]:.15g}" if number in own else f"{number}\tIgnore"
        # A file that ends with this section lacks the closing mark.
        if name != "ig" or "sv" in weightings:
            yield "#"


def parse(lines: Sequence[str], section: str, settings: Settings) -> Weights:
    """Read one section of a saved file, or a file that is just lines of number and weight."""
    weights: dict[int, float] = {}
    current = section
    for place, line in enumerate(map(str.strip, lines), 1):
        if heading := _SECTION.fullmatch(line):
            current = heading[1]
        elif line and not line.startswith("#") and current == section:
            entry = _ENTRY.fullmatch(line)
            if not entry or int(entry[1]) in weights or not 1 <= int(entry[1]) <= settings.width:
                raise InputError(
                    f"Line {place} should give a further feature from 1 to {settings.width}, and "
                    "its weight of 0 or more."
                )
            weights[int(entry[1])] = 0 if entry[2] == "Ignore" else float(entry[2])
    for number in settings.metrics:
        if number not in weights:
            raise InputError(f"There is no {section} weight for feature {number}. Add one.")
    return {number: weights[number] for number in settings.metrics}


def _entropy(info: "Info") -> float:
    shares = (count / info.tokens for count in info.outcomes.values())
    return abs(sum(share * log2(share) for share in shares))
