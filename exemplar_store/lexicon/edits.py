"""What a change does to a word, and the notation in which it is stored as an outcome."""

import re
from typing import NamedTuple

from exemplar_store.core.errors import InputError
from exemplar_store.lexicon.escapes import escaper, unescape
from exemplar_store.lexicon.segments import Segmentation, Segments

ZERO = "∅"

# A combining long stroke would compose with `>` or `=` into another character.
_SIGNS = f"+<>=@{ZERO}\u0338"
_escape = escaper(_SIGNS)
# Only in what is removed could a hyphen be taken for the sign.
_escape_removed = escaper(_SIGNS + "-")

_TEXT = f"[^ {_SIGNS}]+"
_REMOVED = f"[^ {_SIGNS}-]+"
_NUMBER = "[1-9][0-9]{0,8}"
_STEPS = re.compile(
    rf"(?:copy\((?P<copied>{_NUMBER})\) )?"
    rf"(?:(?P<old_prefix>{_REMOVED})- )?"
    rf"(?:(?P<new_prefix>{_TEXT})\+ )?"
    rf"(?:<(?P<infix>{_TEXT})>@(?P<place>{_NUMBER}) )?"
    rf"(?:(?P<old>{_TEXT})>(?:(?P<new>{_TEXT})|{ZERO})(?:@(?P<occurrence>{_NUMBER}))? )?"
    rf"(?:-(?P<old_suffix>{_REMOVED}) )?"
    r"(?P<doubled>double )?"
    rf"(?:\+(?P<new_suffix>{_TEXT}) )?"
    r"(?P<repeated>copy )?"
)


class Edit(NamedTuple):
    """A change to the edges of a word, and to at most one place in the stem between them."""

    old_prefix: Segments = ()
    new_prefix: Segments = ()
    old_suffix: Segments = ()
    new_suffix: Segments = ()
    old: Segments = ()
    new: Segments = ()
    occurrence: int = 1
    """Which `old` in the stem becomes `new`, counting from the end."""
    infix: Segments = ()
    place: int = 0
    """How many segments of the stem precede the infix."""
    copied: int = 0
    """How many initial segments are said twice."""
    doubled: bool = False
    """Whether the last segment is doubled."""
    repeated: bool = False
    """Whether the whole word comes again, after the suffix."""

    def apply(self, word: Segments) -> Segments | None:
        """Change a word, unless it lacks something that the change needs."""
        start, end = len(self.old_prefix), len(word) - len(self.old_suffix)
        if word[:start] != self.old_prefix or word[end:] != self.old_suffix:
            return None
        if end - start <= self.place or len(word) < self.copied:
            return None
        stem = word[start:end]
        if self.old:
            places = occurrences(self.old, stem)
            if len(places) < self.occurrence:
                return None
            at = places[-self.occurrence]
            stem = stem[:at] + self.new + stem[at + len(self.old) :]
        if self.infix:
            stem = stem[: self.place] + self.infix + stem[self.place :]
        if self.doubled:
            stem += stem[-1:]
        form = word[: self.copied] + self.new_prefix + stem + self.new_suffix
        return form + word if self.repeated else form

    def write(self, segmentation: Segmentation) -> str:
        """Write the steps in the order in which they meet the word, left to right."""
        old_prefix, old_suffix = (
            _escape_removed(segmentation.join(part)) for part in (self.old_prefix, self.old_suffix)
        )
        new_prefix, infix, old, new, new_suffix = (
            _escape(segmentation.join(part))
            for part in (self.new_prefix, self.infix, self.old, self.new, self.new_suffix)
        )
        occurrence = f"@{self.occurrence}" if self.occurrence > 1 else ""
        steps = [
            (self.copied, f"copy({self.copied})"),
            (old_prefix, f"{old_prefix}-"),
            (new_prefix, f"{new_prefix}+"),
            (infix, f"<{infix}>@{self.place}"),
            (old, f"{old}>{new or ZERO}{occurrence}"),
            (old_suffix, f"-{old_suffix}"),
            (self.doubled, "double"),
            (new_suffix, f"+{new_suffix}"),
            (self.repeated, "copy"),
        ]
        return " ".join(step for wanted, step in steps if wanted) or ZERO


class Suppletion(NamedTuple):
    """A form that replaces one word, and says nothing about any other."""

    base: str
    form: str

    def write(self) -> str:
        return f"{_escape(self.base)}={_escape(self.form)}"


def occurrences(part: Segments, word: Segments) -> list[int]:
    first, size = part[0], len(part)
    return [at for at, s in enumerate(word) if s == first and word[at : at + size] == part]


def read(text: str, segmentation: Segmentation) -> Edit | Suppletion:
    """Undo `write`."""
    if text == ZERO:
        return Edit()
    if text.count("=") == 1:
        return Suppletion(*map(unescape, text.split("=")))
    found = _STEPS.fullmatch(text + " ")
    if not found:
        raise InputError(f"{text!r} is not a change between two forms, such as '+en' or 'a>ä +er'.")

    def segments(name: str) -> Segments:
        return segmentation.split(unescape(found[name] or ""))

    return Edit(
        old_prefix=segments("old_prefix"),
        new_prefix=segments("new_prefix"),
        old_suffix=segments("old_suffix"),
        new_suffix=segments("new_suffix"),
        old=segments("old"),
        new=segments("new"),
        occurrence=int(found["occurrence"] or 1),
        infix=segments("infix"),
        place=int(found["place"] or 0),
        copied=int(found["copied"] or 0),
        doubled=bool(found["doubled"]),
        repeated=bool(found["repeated"]),
    )
