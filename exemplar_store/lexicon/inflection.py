"""The outcomes of `--inflect`: the change from a base to its form, put so that others share it."""

from functools import lru_cache
from unicodedata import normalize

from exemplar_store.core.arrays import group_rows
from exemplar_store.core.batch import MISSING, Cells, clean
from exemplar_store.lexicon.alignment import Run, shared_runs
from exemplar_store.lexicon.edits import Edit, Suppletion, occurrences, read
from exemplar_store.lexicon.segments import Segmentation, Segments

_read = lru_cache(maxsize=2**14)(read)
_write = lru_cache(maxsize=2**14)(Edit.write)


def change(base: str, form: str, segmentation: Segmentation) -> str:
    """Name the change between two clean texts. `inflect` always gets the form back from it.

    >>> change("Haus", "Häuser", Segmentation())
    'a>ä +er'
    """
    segments = segmentation.split(form)
    edit = _analyse(segmentation.split(base), segments)
    # Segments cannot spell a form whose symbols are unevenly spaced.
    if edit is None or (segmentation.spaced and segmentation.join(segments) != form):
        return Suppletion(base, form).write()
    return _write(edit, segmentation)


def inflect(base: str, change: str, segmentation: Segmentation) -> str | None:
    """Apply a change to a word. Give None if the word lacks what the change needs.

    >>> inflect("Wald", "a>ä +er", Segmentation())
    'Wälder'
    """
    edit = _read(change, segmentation)
    if isinstance(edit, Suppletion):
        return edit.form if base == edit.base else None
    form = edit.apply(segmentation.split(base))
    return clean(segmentation.join(form)) or None if form else None


def changes(bases: Cells, forms: Cells, segmentation: Segmentation) -> Cells:
    """The change in each row, missing where either word is."""
    first, pairs = group_rows([bases.codes, forms.codes], len(bases))
    distinct = zip(
        map(bases.texts.__getitem__, bases.codes[first].tolist()),
        map(forms.texts.__getitem__, forms.codes[first].tolist()),
        strict=True,
    )
    outcomes = Cells.of([change(b, f, segmentation) if b and f else MISSING for b, f in distinct])
    return Cells(outcomes.texts, outcomes.codes[pairs])


def _analyse(base: Segments, form: Segments) -> Edit | None:
    """Describe a form as an edit of its base, if the two have a stem in common."""
    if base and form[: len(base)] == base:
        return _suffixed(base, form[len(base) :])
    runs = shared_runs(base, form)
    if not runs:
        return None
    first, last = runs[0], runs[-1]
    if first is last and first.size == 1 < len(base) and (first.base or first.form):
        return None  # One stray segment is no stem: be, were.

    old_prefix, new_prefix = base[: first.base], form[: first.form]
    stem, old_suffix = base[first.base : last.base_end], base[last.base_end :]
    new_suffix = form[last.form_end :]
    edit = Edit(old_prefix, new_prefix, old_suffix, new_suffix)
    if first is not last:
        return _with_gap(edit, stem, form, first, last)
    if _differ_in_accent(old_prefix, new_prefix):
        # The stem change of Vater, Väter happens to fall on the first letter: apfel, äpfel.
        edit = edit._replace(old_prefix=(), new_prefix=())
        return _substituting(edit, old_prefix + stem, 0, old_prefix, new_prefix)
    if form == base[: len(new_prefix)] + base and len(new_prefix) > 1:
        return Edit(copied=len(new_prefix))
    return edit


def _suffixed(base: Segments, suffix: Segments) -> Edit:
    if len(suffix) >= len(base) > 1 and suffix[-len(base) :] == base:
        return Edit(new_suffix=suffix[: -len(base)], repeated=True)
    if suffix[:1] == base[-1:]:
        return Edit(new_suffix=suffix[1:], doubled=True)
    return Edit(new_suffix=suffix)


def _with_gap(edit: Edit, stem: Segments, form: Segments, first: Run, last: Run) -> Edit:
    """Add the change that lies between two shared runs."""
    start, end = first.size, len(stem) - last.size
    new = form[first.form_end : last.form]
    if start == end:
        early = start < last.size + len(edit.old_suffix)
        # An infix is found by its place: sulat, sumulat; aufmachen, aufgemacht; mti, miti.
        if early and (len(new) > 1 or (start == 1 and edit == Edit())):
            return edit._replace(infix=new, place=start)
        # Any other insertion is found by the segment after it: pensar, pienso.
        new, end = (*new, stem[end]), end + 1
    elif not new and end - start == 1 and stem[start] in (stem[start - 1], stem[end]):
        # Shortening applies only to what is long: keep, kept.
        new = (stem[start],)
        start, end = (start - 1, end) if stem[start - 1] == stem[start] else (start, end + 1)
    return _substituting(edit, stem, start, stem[start:end], new)


def _substituting(edit: Edit, stem: Segments, at: int, old: Segments, new: Segments) -> Edit:
    return edit._replace(old=old, new=new, occurrence=len(occurrences(old, stem[at:])))


def _differ_in_accent(one: Segments, other: Segments) -> bool:
    if len(one) != 1 or len(other) != 1:
        return False
    return normalize("NFD", one[0])[0] == normalize("NFD", other[0])[0]
