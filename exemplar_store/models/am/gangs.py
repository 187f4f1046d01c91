"""The reasons for a decision: the analogical set, and its gangs."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exemplar_store.models.classifier import Json


class Gang(NamedTuple):
    """A subcontext that scores."""

    context: dict[str, str | None]
    """The item's values, with None where the gang mismatches it."""
    each: int
    """The pointers for each unit of its members' amounts."""
    members: list[tuple[Json, int]]
    """Exemplars, each with its amount."""


def explanation(gangs: Sequence[Gang], written: Callable[[int], str]) -> Json:
    """Both lists have the most pointers first, and equals in order of arrival."""
    for gang in gangs:
        gang.members.sort(key=lambda member: member[0]["position"])
    scores = [gang.each * sum(amount for _, amount in gang.members) for gang in gangs]
    total = sum(scores)
    firsts = [gang.members[0][0]["position"] for gang in gangs]
    ranked = sorted(range(len(gangs)), key=lambda place: (-scores[place], firsts[place]))
    listed: list[Json] = []
    members: list[tuple[int, int, Json]] = []
    for number, place in enumerate(ranked, 1):
        context, each, own = gangs[place]
        by_outcome: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for exemplar, amount in own:
            pointers = each * amount
            exemplar["pointers"], exemplar["share"] = written(pointers), pointers / total
            exemplar["gang"] = number
            by_outcome[exemplar["outcome"]] += pointers
            sizes[exemplar["outcome"]] += exemplar["frequency"]
            members.append((-pointers, exemplar["position"], exemplar))
        listed.append(
            {
                "context": context,
                "size": sizes.total(),
                "position": firsts[place],
                "pointers": written(scores[place]),
                "share": scores[place] / total,
                "outcomes": {name: written(score) for name, score in by_outcome.most_common()},
                "sizes": dict(sizes),
                "labels": [exemplar["label"] for exemplar, _ in own if exemplar["label"]],
            }
        )
    members.sort()
    analogical_set = [exemplar for _, _, exemplar in members]
    return {"pointers": written(total), "analogical_set": analogical_set, "gangs": listed}
