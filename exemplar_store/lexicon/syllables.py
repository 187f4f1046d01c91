"""Cut a word into onsets, nuclei and codas, by rule and without a lexicon.

Each segment is given a kind, one letter, so that patterns can be matched on the word's shape:

    V  a vowel, which shares a nucleus with the vowels beside it
    N  a nucleus by itself: a syllabic consonant, or a vowel written as a spaced symbol
    G  a vowel marked as non-syllabic
    C  a consonant, or anything unknown
    T  a consonant tied to the next
    M  a mark that belongs to the segment before it, such as length
    S  a stress mark
    B  a written boundary
"""

import re
from functools import cache
from unicodedata import normalize

from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError
from exemplar_store.lexicon.segments import PADDING, Segmentation, Segments, escape_segment

_VOWELS = "aeiouyæøœı" + "ɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻᵿ" + "αεηιουω" + "аеиоуыэюяєі"
# These decompose into a vowel and a breve, but are consonants.
_SHORT_LETTERS = tuple("йЙўЎ")
_STRESS_MARKS = "ˈˌ"
_BOUNDARIES = frozenset(".-")
_MODIFIERS = frozenset("ːˑ:ʰʱʲʷˠˤʼ˞")
_SYLLABIC = frozenset("\u0329\u030d")
_NON_SYLLABIC = frozenset("\u032f\u0311")
_TIE_BARS = ("\u0361", "\u035c")

_NUCLEUS = re.compile("(?:V+|N)M*(?:GM*)*")
_CONSONANT_BACKWARDS = re.compile("M*[CGT]?T*")


class Syllabifier:
    """Finds the last syllables of words. Make one for each batch: it remembers what it has seen."""

    def __init__(
        self, segmentation: Segmentation, vowels: str = "", onsets: str = "", stress: str = ""
    ) -> None:
        self._segmentation = segmentation
        self._vowels = _listed_vowels(vowels, segmentation)
        self._onsets = [segmentation.split(onset) for onset in onsets.split("+") if onset]
        self._stress_marks = stress or _STRESS_MARKS
        self._leading_stress = re.compile(rf"(?<!\S)([{re.escape(self._stress_marks)}])")
        # A lexicon has few distinct segments and clusters.
        self._kind = cache(self._find_kind)
        self._divided = cache(self._divide)
        self._written = cache(self._write)

    def last(self, count: int, word: str) -> list[str]:
        """The onset, nucleus and coda of each of the last `count` syllables, left to right."""
        if self._segmentation.spaced:
            word = self._leading_stress.sub(r"\1 ", word)
        segments = self._segmentation.split(word)
        # The consonants of a word without a vowel are all onset.
        nuclei = [found.span() for found in _NUCLEUS.finditer(self._shape(segments))]
        nuclei = nuclei or [(len(segments), len(segments))]
        parts = [self._written(segments[nuclei[-1][1] :])]
        for start, end in reversed(nuclei[-count:]):
            nuclei.pop()
            cluster = segments[nuclei[-1][1] if nuclei else 0 : start]
            coda, onset, stress = self._divided(cluster, not nuclei)
            parts += (self._written(segments[start:end], stress), onset, coda)
        parts += [PADDING] * (3 * count - len(parts))
        return parts[3 * count - 1 :: -1]

    def _shape(self, segments: Segments) -> str:
        return "".join(map(self._kind, segments))

    def _find_kind(self, segment: str) -> str:
        if segment in self._stress_marks:
            return "S"
        if segment in _BOUNDARIES or segment.isspace():
            return "B"
        if segment in _MODIFIERS:
            return "M"
        letters = segment if segment.startswith(_SHORT_LETTERS) else normalize("NFD", segment)
        if _SYLLABIC.intersection(letters):
            return "N"
        if not self._is_vowel(letters):
            return "T" if segment.endswith(_TIE_BARS) else "C"
        diphthong = sum(c.isalpha() and c not in _MODIFIERS for c in letters) > 1
        if _NON_SYLLABIC.intersection(letters) and not diphthong:
            return "G"
        return "N" if self._segmentation.spaced else "V"

    def _is_vowel(self, letters: str) -> bool:
        return letters.startswith(self._vowels) if self._vowels else letters[0].lower() in _VOWELS

    def _divide(self, cluster: Segments, initial: bool) -> tuple[str, str, str]:
        """Share what precedes a nucleus among the coda before it, its onset and its stress."""
        shape = self._shape(cluster)
        cut = 0 if initial else self._onset_start(cluster, shape)
        stress = "".join(s for s, kind in zip(cluster, shape, strict=True) if kind == "S")
        return self._written(cluster[:cut]), self._written(cluster[cut:]), stress

    def _onset_start(self, cluster: Segments, shape: str) -> int:
        # A stress mark right before the vowel, where eSpeak puts it, says nothing of the boundary.
        shape = shape.rstrip("S")
        if (written := max(shape.rfind("B"), shape.rfind("S"))) >= 0:
            return written
        end = len(shape)
        consonant = _CONSONANT_BACKWARDS.match(shape[::-1])
        listed = [len(onset) for onset in self._onsets if cluster[:end][-len(onset) :] == onset]
        return end - max([consonant.end() if consonant else 0, *listed])

    def _write(self, segments: Segments, stress: str = "") -> str:
        sounds = [escape_segment(s) for s in segments if self._kind(s) not in "BS"]
        return clean(stress + self._segmentation.join(sounds)) if sounds else PADDING


def _listed_vowels(text: str, segmentation: Segmentation) -> tuple[str, ...]:
    """Read `aeiou` as five vowels, and `AA+AE` as two."""
    symbols = text.replace("+", " ").split()
    if symbols == [text]:
        symbols = list(Segmentation().split(text))
    for symbol in symbols:
        if len(segmentation.split(symbol)) > 1:
            raise InputError(
                f"The vowel {symbol!r} is several graphemes, so no segment can match it. "
                "List single letters, or put spaces between the symbols of each word and "
                "declare them with --segments COL:spaces."
            )
    return tuple(s if s in _SHORT_LETTERS else normalize("NFD", s) for s in symbols)
