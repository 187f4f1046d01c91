"""Find what two forms of a word have in common: one run of segments, or two with a gap between."""

from itertools import product
from typing import NamedTuple

from exemplar_store.lexicon.segments import Segments

# The most segments that a change inside the stem may remove, and the most that it may add.
_GAP = 3
_GAPS = sorted(product(range(_GAP + 1), repeat=2), key=sum)[1:]
# The search for the longest run is quadratic, so longer words are only matched at their edges.
_LONG_WORD = 100


class Run(NamedTuple):
    """Segments that both forms share, with where they start in each."""

    base: int
    form: int
    size: int

    @property
    def base_end(self) -> int:
        return self.base + self.size

    @property
    def form_end(self) -> int:
        return self.form + self.size


def shared_runs(base: Segments, form: Segments) -> list[Run]:
    """The longest shared run, and the best one near it if there is any, left to right."""
    one, other = _as_characters(base, form)
    # Equally long runs are told apart by what they lead to: volver, vuelvo share v and lv, not vo.
    choices = (_extended(anchor, one, other) for anchor in _longest_runs(one, other))
    return max(choices, key=lambda runs: sum(run.size for run in runs), default=[])


def _extended(anchor: Run, base: str, form: str) -> list[Run]:
    before = _resume(base[: anchor.base][::-1], form[: anchor.form][::-1], leftwards=True)
    after = _resume(base[anchor.base_end :], form[anchor.form_end :], leftwards=False)
    if before.size > after.size:
        start = Run(anchor.base - before.base_end, anchor.form - before.form_end, before.size)
        return [start, anchor]
    if after.size:
        return [anchor, Run(anchor.base_end + after.base, anchor.form_end + after.form, after.size)]
    return [anchor]


def _as_characters(base: Segments, form: Segments) -> tuple[str, str]:
    """Spell both with one character a segment, so that string searches do the work."""
    one, other = "".join(base), "".join(form)
    if len(one) == len(base) and len(other) == len(form):
        return one, other
    letters = {segment: chr(n) for n, segment in enumerate(dict.fromkeys(base + form))}
    return "".join(map(letters.__getitem__, base)), "".join(map(letters.__getitem__, form))


def _longest_runs(base: str, form: str) -> list[Run]:
    if max(len(base), len(form)) > _LONG_WORD:
        head, tail = _shared_start(base, form), _shared_start(base[::-1], form[::-1])
        runs = [Run(0, 0, head), Run(len(base) - tail, len(form) - tail, tail)]
        return [run for run in runs if run.size]
    size = start = 0
    while start + size < len(base):
        if base[start : start + size + 1] in form:
            size += 1
        else:
            start += 1
    found = ((at, form.find(base[at : at + size])) for at in range(len(base) - size + 1))
    return [Run(at, there, size) for at, there in found if size and there >= 0]


def _resume(base: str, form: str, leftwards: bool) -> Run:
    """The longest run after a small gap in what is left of two forms, best if it ends the base."""
    best, best_rank = Run(0, 0, 0), (0, False)
    for removed, added in _GAPS if base and form else ():
        if removed < len(base) and added < len(form) and base[removed] == form[added]:
            size = _shared_start(base[removed:], form[added:])
            at_edge = removed + size == len(base)
            # One segment matches by chance too easily, as the e of Index and Indizes does. It
            # counts across a substitution (poder, puedo), or as the base's first segment (sulat,
            # sumulat), or as its last after a deletion (keep, kept).
            counts = size > 1 or (removed and added) or (at_edge and (leftwards or not added))
            if counts and (size, at_edge) > best_rank:
                best, best_rank = Run(removed, added, size), (size, at_edge)
    return best


def _shared_start(one: str, other: str) -> int:
    size = 0
    for a, b in zip(one, other, strict=False):
        if a != b:
            break
        size += 1
    return size
