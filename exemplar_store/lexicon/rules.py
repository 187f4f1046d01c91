"""The rules of `--derive`, each of which turns a column of words into features."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple
from unicodedata import combining, normalize

import numpy as np

from exemplar_store.core.batch import MISSING, Cells, clean
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.lexicon.escapes import escaper
from exemplar_store.lexicon.segments import Segmentation, Segmented, Segments
from exemplar_store.lexicon.syllables import Syllabifier

MAX_SIZE = 50


class Derived(NamedTuple):
    """A feature that a rule makes."""

    name: str
    separator: str | None = None
    """What joins the members of a set-valued feature."""
    numeric: bool = False


def parse_size(text: str, where: str, least: int = 1) -> int:
    """Read a number of segments or syllables."""
    if re.fullmatch("[0-9]{1,9}", text.strip()) and least <= int(text) <= MAX_SIZE:
        return int(text)
    raise InputError(
        f"In {where!r}, the size must be a whole number from {least} to {MAX_SIZE}, not {text!r}."
    )


@dataclass(frozen=True)
class Rule(ABC):
    """One rule, written `COL:KIND[=SIZE][,OPTION=VALUE...]`.

    >>> rule = Rule.parse("word:suffix=3")
    >>> [cells[0] for cells in rule.apply(Cells.of(["Ei"]), Segmentation())]
    ['∅', 'E', 'i']
    """

    kind: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ("case", "drop")

    source: str
    sizes: tuple[int, ...] = ()
    case: str = ""
    drop: str = ""

    @classmethod
    def parse(cls, text: str) -> "Rule":
        # The last kind counts, since a column's name may hold anything.
        found = re.fullmatch(rf"(.+):\s*({'|'.join(_KINDS)})\s*([=,].*)?", clean(text), re.DOTALL)
        if not found:
            raise InputError(_malformed(text))
        rule = _KINDS[found[2]]
        sizes, *options = (found[3] or "").split(",")
        return rule(
            found[1].strip(),
            rule._parse_sizes(sizes.removeprefix("="), text),
            **rule._parse_options(options, text),
        )

    @classmethod
    def _parse_sizes(cls, text: str, where: str) -> tuple[int, ...]:
        return (parse_size(text, where),)

    @classmethod
    def _parse_options(cls, texts: list[str], where: str) -> dict[str, str]:
        options: dict[str, str] = {}
        for text in texts:
            name, _, value = map(str.strip, text.partition("="))
            if name.isdigit():
                raise InputError(f"In {where!r}, join sizes with + and not a comma: ngrams=1+2.")
            if name not in cls.options:
                raise InputError(f"In {where!r}: {unknown('option', name, cls.options)}")
            if name in options or not value:
                raise InputError(f"In {where!r}, give {name} once and with a value: {name}=...")
            options[name] = value
        if options.get("case") == "keep":
            del options["case"]
        elif options.get("case", "lower") != "lower":
            raise InputError(f"In {where!r}: {unknown('case', options['case'], ['keep', 'lower'])}")
        return options

    def __str__(self) -> str:
        sizes = "=" + "+".join(map(str, self.sizes)) if self.sizes else ""
        options = [f",{name}={value}" for name in self.options if (value := getattr(self, name))]
        return f"{self.source}:{self.kind}{sizes}{''.join(options)}"

    @property
    @abstractmethod
    def features(self) -> tuple[Derived, ...]:
        """The features that the rule makes, left to right."""

    def apply(self, words: Cells, segmentation: Segmentation) -> list[Cells]:
        """Make a column for each of `features`. A missing word is missing in all of them."""
        if self.case or self.drop:
            words = self._prepare(words)
        if MISSING not in words.texts:
            columns = self._derive(words.texts, segmentation)
            return [Cells(column.texts, column.codes[words.codes]) for column in columns]
        gap = words.texts.index(MISSING)
        columns = self._derive(words.texts[:gap] + words.texts[gap + 1 :], segmentation)
        return [
            Cells([*c.texts, MISSING], np.insert(c.codes, gap, len(c.texts))[words.codes])
            for c in columns
        ]

    def _prepare(self, words: Cells) -> Cells:
        dropped = dict.fromkeys(map(ord, self.drop))
        accents = {point: None for point in dropped if combining(chr(point))}

        def prepare(word: str) -> str:
            word = normalize("NFD", word.translate(dropped)).translate(accents)
            return clean(word.lower() if self.case == "lower" else word)

        return words.map(prepare)

    @abstractmethod
    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        """Make the columns, with a row for each of these words. None of them is missing."""


class Prefix(Rule):
    """The first segments, numbered from the start."""

    kind = "prefix"

    @property
    def features(self) -> tuple[Derived, ...]:
        return tuple(Derived(f"{self.source}_prefix{n + 1}") for n in range(self.sizes[0]))

    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        segmented = Segmented.of(words, segmentation)
        return segmented.around(np.arange(len(words)), 0, range(self.sizes[0]))


class Suffix(Rule):
    """The last segments, numbered from the end."""

    kind = "suffix"

    @property
    def features(self) -> tuple[Derived, ...]:
        return tuple(Derived(f"{self.source}_suffix{n}") for n in range(self.sizes[0], 0, -1))

    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        segmented = Segmented.of(words, segmentation)
        return segmented.around(np.arange(len(words)), segmented.lengths, range(-self.sizes[0], 0))


class Length(Rule):
    """The number of segments."""

    kind = "length"

    @classmethod
    def _parse_sizes(cls, text: str, where: str) -> tuple[int, ...]:
        if text:
            raise InputError(f"In {where!r}, length takes no size. Write COL:length.")
        return ()

    @property
    def features(self) -> tuple[Derived, ...]:
        return (Derived(f"{self.source}_length", numeric=True),)

    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        return [Cells.of([str(len(segmentation.split(word))) for word in words])]


_escape_gram = escaper("#_")


class Ngrams(Rule):
    """Overlapping runs of segments, as `orthoCoding` in R's `ndl` makes them."""

    kind = "ngrams"

    @classmethod
    def _parse_sizes(cls, text: str, where: str) -> tuple[int, ...]:
        sizes = tuple(parse_size(size, where) for size in text.split("+"))
        if len(set(sizes)) < len(sizes):
            raise InputError(f"In {where!r}, a size is repeated. Give each once.")
        return sizes

    @property
    def features(self) -> tuple[Derived, ...]:
        return (Derived(f"{self.source}_ngrams{'_'.join(map(str, self.sizes))}", separator="_"),)

    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        return [Cells.of([self._grams(segmentation.split(word)) for word in words])]

    def _grams(self, segments: Segments) -> str:
        if _escape_gram(letters := "".join(segments)) != letters:
            segments = tuple(map(_escape_gram, segments))
        padded = ("#", *segments, "#")
        grams: list[str] = []
        for size in self.sizes:
            # A word too short for one n-gram is its own cue.
            shifted = [padded[start:] for start in range(min(size, len(padded)))]
            grams += segments if size == 1 else map("".join, zip(*shifted, strict=False))
        return clean("_".join(grams))


@dataclass(frozen=True)
class Syllables(Rule):
    """The onset, nucleus and coda of the last syllables, numbered from the end."""

    kind = "syllables"
    options = ("vowels", "onsets", "stress", *Rule.options)

    vowels: str = ""
    onsets: str = ""
    stress: str = ""

    @property
    def features(self) -> tuple[Derived, ...]:
        return tuple(
            Derived(f"{self.source}_{part}{n}")
            for n in range(self.sizes[0], 0, -1)
            for part in ("onset", "nucleus", "coda")
        )

    def _derive(self, words: list[str], segmentation: Segmentation) -> list[Cells]:
        syllabifier = Syllabifier(segmentation, self.vowels, self.onsets, self.stress)
        count = self.sizes[0]
        parts = [part for word in words for part in syllabifier.last(count, word)]
        return [Cells.of(parts[column :: 3 * count]) for column in range(3 * count)]


_KINDS: dict[str, type[Rule]] = {r.kind: r for r in (Suffix, Prefix, Ngrams, Syllables, Length)}


def _malformed(text: str) -> str:
    source, _, rest = text.rpartition(":")
    if source.strip():
        return f"In {text!r}: {unknown('rule', re.split('[=,]', rest)[0].strip(), _KINDS)}"
    return f"The rule {text!r} names no column. Write COL:RULE, as in word:suffix=5."
