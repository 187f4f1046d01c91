"""The reasons for a decision: the analogical set, and its gangs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from exemplar_store.models.am.numbers import Pointers
from exemplar_store.models.classifier import Json

_position, _pointers = itemgetter("position"), itemgetter("pointers")


class Gang(NamedTuple):
    """A subcontext that scores."""

    context: dict[str, str | None]
    """The item's values, with None where the gang mismatches it."""
    each: int
    """The pointers for each unit of its members' amounts."""
    members: list[Json]
    """Exemplars, with their pointers as whole numbers."""


def spelled(context: Mapping[str, str | None]) -> str:
    """A context as Skousen writes it, with * for a mismatch. ∅ is a missing value."""
    return " ".join("*" if value is None else value or "∅" for value in context.values())


def explanation(gangs: Sequence[Gang], decimals: int) -> Json:
    """Both lists have the most pointers first, and equals in order of arrival."""
    members = _ranked([member for gang in gangs for member in gang.members])
    total = sum(map(_pointers, members))
    written = cache(lambda whole: str(Pointers.of(whole, decimals) if decimals else whole))
    summaries = _ranked([_summary(gang) for gang in gangs])
    for number, summary in enumerate(summaries, 1):
        for member in summary.pop("members"):
            member["gang"] = number
        scores = summary["outcomes"].items()
        summary["shares"] = {outcome: score / total for outcome, score in scores}
        summary["outcomes"] = {outcome: written(score) for outcome, score in scores}
    for part in (*members, *summaries):
        part["share"], part["pointers"] = part["pointers"] / total, written(part["pointers"])
    return {"pointers": written(total), "analogical_set": members, "gangs": summaries}


def _ranked(parts: list[Json]) -> list[Json]:
    return sorted(sorted(parts, key=_position), key=_pointers, reverse=True)


def _summary(gang: Gang) -> Json:
    members = sorted(gang.members, key=_position)
    scores: defaultdict[str, int] = defaultdict(int)
    sizes: defaultdict[str, int] = defaultdict(int)
    for member in members:
        scores[member["outcome"]] += member["pointers"]
        sizes[member["outcome"]] += member["frequency"]
    return {
        "context": gang.context,
        "size": sum(sizes.values()),
        "position": members[0]["position"],
        "pointers": sum(scores.values()),
        "outcomes": dict(Counter(scores).most_common() if len(scores) > 1 else scores),
        "sizes": dict(sizes),
        "labels": [member["label"] for member in members if member["label"]],
        "members": members,
    }
