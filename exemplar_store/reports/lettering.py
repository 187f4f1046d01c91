"""Text in a figure: never a formula, never an empty box, and short enough to fit."""

import textwrap
from functools import cache

import regex
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from exemplar_store.core.progress import notices
from exemplar_store.reports.text import harmless

# It comes with matplotlib, and covers the IPA with its combining marks.
FAMILY = "DejaVu Sans"
_LETTERS_NAMED = 5
_told: set[str] = set()


class Lettering:
    """Prepares one figure's texts, and keeps track of the fonts that they need."""

    def __init__(self) -> None:
        self.families = [FAMILY]
        self._lacking: dict[str, None] = {}

    def __call__(self, text: object, width: int = 30, lines: int = 1) -> str:
        """Wrap the text. Past its lines the middle goes, since names often differ at the end."""
        whole = "".join(map(self._drawable, harmless(str(text))))
        letters, room = regex.findall(r"\X", whole), width * lines
        if len(letters) > room:
            letters[room // 2 : len(letters) - (room - 1) // 2] = "…"
        wrapped = "".join(letters)
        if len(letters) > width:
            wrapped = textwrap.fill(wrapped, width, break_on_hyphens=False)
        return wrapped.replace("$", r"\$")

    def tell(self) -> None:
        if not _told.issuperset(self._lacking):
            _told.update(self._lacking)
            notices.warning(
                "No installed font has %s%s, so figures show code points. Install a font "
                "that does, and clear matplotlib's cache.",
                " ".join(list(self._lacking)[:_LETTERS_NAMED]),
                " …" * (len(self._lacking) > _LETTERS_NAMED),
            )

    def _drawable(self, letter: str) -> str:
        family = FAMILY if letter.isascii() else _family_with(letter)
        if family is None:
            self._lacking[letter] = None
            return f"<U+{ord(letter):04X}>"
        if family not in self.families:
            self.families.append(family)
        return letter


@cache
def _family_with(letter: str) -> str | None:
    # Last Resort has a placeholder for every letter, and TeX's fonts are not in Unicode's order.
    others = {
        font.name
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and not font.name.startswith(("Last Resort", "cm", "STIXNon"))
    }
    return next((name for name in (FAMILY, *sorted(others)) if ord(letter) in _codes(name)), None)


@cache
def _codes(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(FT2Font(path).get_charmap())
