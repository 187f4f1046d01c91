"""The formulas of `features=`, in the notation of Wilkinson and Rogers that R uses."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, combinations
from math import comb

from exemplar_store.core.batch import folded
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.models.options import quoted, unquoted

Term = tuple[Column, ...]
"""One feature, or several whose values combine."""

MOST_TERMS = 10_000
_DEEPEST = 20
_MOST_PRODUCTS = 1_000_000
_TOKEN = re.compile(r"`(?:[^`]|``)+`|[^-+*:^()`]+|.", re.DOTALL)

# While a formula is read, a term is a set of places among the memory's features.
_Terms = set[frozenset[int]]


def parse_formula(
    formula: str, layout: Layout, interactions: bool, apart: Sequence[Column] = ()
) -> tuple[Term, ...]:
    """Read `a+b` or `.-c`, and with `interactions` also `a:b`, `a*b` and `(a+b+c)^2`.

    Main effects come first, then pairs and so on, each in the memory's order. The dot stands for
    all features but those that are kept `apart`.
    """
    terms = _Parser(formula, layout, interactions, apart).parse()
    if not terms:
        raise ModelError(f"The formula {formula!r} leaves no feature. Write it as a+b or .-c.")
    ordered = sorted(map(sorted, terms), key=lambda places: (len(places), places))
    return tuple(tuple(layout.features[place] for place in places) for places in ordered)


def spell_formula(terms: tuple[Term, ...]) -> str:
    """A short formula for these terms, which names every feature."""
    named = [tuple(quoted(feature.name) for feature in term) for term in terms]
    spellings = ["+".join(map(":".join, named))]
    for order in sorted({len(term) for term in named} - {1}):
        # The features that most often interact are the likeliest to have been crossed.
        uses = Counter(name for term in named if len(term) == order for name in term)
        for least in sorted(set(uses.values())):
            crossed = [name for name in uses if uses[name] >= least]
            size = sum(comb(len(crossed), length) for length in range(1, order + 1))
            if len(crossed) >= order and size <= min(2 * len(terms), MOST_TERMS):
                spellings.append(_spell_crossed(named, crossed, order))
    return min(spellings, key=len)


def feature_named(text: str, layout: Layout) -> Column:
    column = layout.by_name.get(folded(unquoted(text)))
    if column is None:
        raise ModelError(unknown("feature", text, (quoted(f.name) for f in layout.features)))
    if column.role != Role.FEATURE:
        raise ModelError(
            f"The column {column.name!r} has the role '{column.role}', so no model reads it as a "
            "feature. Leave it out, or change its role with `exemplar alter`."
        )
    return column


def _spell_crossed(terms: Sequence[tuple[str, ...]], crossed: list[str], order: int) -> str:
    """All terms of the crossed features up to an order, less the unwanted ones, plus the rest."""
    made = [*chain.from_iterable(combinations(crossed, n + 1) for n in range(order))]
    wanted, covered = set(map(frozenset, terms)), set(map(frozenset, made))
    return "".join(
        [
            "*".join(crossed) if order == len(crossed) else f"({'+'.join(crossed)})^{order}",
            *("-" + ":".join(term) for term in made if frozenset(term) not in wanted),
            *("+" + ":".join(term) for term in terms if frozenset(term) not in covered),
        ]
    )


class _Parser:
    """From the loosest operator to the tightest: `+` and `-`, `*`, `:`, `^`."""

    def __init__(
        self, formula: str, layout: Layout, interactions: bool, apart: Sequence[Column]
    ) -> None:
        self._formula, self._layout = formula, layout
        self._dot = [feature for feature in layout.features if feature not in apart]
        self._products = 0
        self._places = {feature: place for place, feature in enumerate(layout.features)}
        self._tokens = [*filter(None, map(str.strip, _TOKEN.findall(formula)))][::-1]
        if not interactions and {"*", ":", "^"} & set(self._tokens):
            raise ModelError(
                f"The formula {formula!r} has an interaction, which this model cannot use. Write "
                "it as a+b or .-c, with backticks around a name that holds *, : or ^."
            )

    def parse(self) -> _Terms:
        terms = self._sum(0)
        if self._tokens:
            raise self._unreadable()
        return terms

    def _sum(self, depth: int) -> _Terms:
        terms: _Terms = set()
        sign: str | None = self._take("+", "-") or "+"
        while sign:
            (terms.difference_update if sign == "-" else terms.update)(self._product(depth))
            self._check_size(len(terms))
            sign = self._take("+", "-")
        return terms

    def _product(self, depth: int) -> _Terms:
        terms = self._interaction(depth)
        while self._take("*"):
            operand = self._interaction(depth)
            terms |= operand | self._crossed(terms, operand)
        return terms

    def _interaction(self, depth: int) -> _Terms:
        terms = self._power(depth)
        while self._take(":"):
            terms = self._crossed(terms, self._power(depth))
        return terms

    def _power(self, depth: int) -> _Terms:
        base = self._atom(depth)
        if not self._take("^"):
            return base
        if not (self._tokens and re.fullmatch("[1-9][0-9]{0,3}", self._tokens[-1])):
            raise self._unreadable()
        terms, newest = set(base), base
        for _ in range(int(self._tokens.pop()) - 1):
            newest = self._crossed(newest, base) - terms
            terms |= newest
        return terms

    def _atom(self, depth: int) -> _Terms:
        if depth < _DEEPEST and self._take("("):
            terms = self._sum(depth + 1)
            if not self._take(")"):
                raise self._unreadable()
            return terms
        if not self._tokens or self._take(*"+-*:^()`"):
            raise self._unreadable()
        name = self._tokens.pop()
        named = self._dot if name == "." else [feature_named(name, self._layout)]
        return {frozenset([self._places[feature]]) for feature in named}

    def _take(self, *operators: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in operators else None

    def _crossed(self, left: _Terms, right: _Terms) -> _Terms:
        # Many products coincide, so there may be more of them than of terms.
        self._check_size(len(left) * len(right) // 20)
        self._products += len(left) * len(right)
        if self._products > _MOST_PRODUCTS:
            raise ModelError("The formula crosses its terms too often. Write each crossing once.")
        return {one | other for one in left for other in right}

    def _check_size(self, size: int) -> None:
        if size > MOST_TERMS:
            raise ModelError(
                f"The formula {self._formula!r} has more than {MOST_TERMS:,} terms. "
                "Cross fewer features."
            )

    def _unreadable(self) -> ModelError:
        return ModelError(
            f"Cannot read the formula {self._formula!r}. Write it as a+b or .-c, with backticks "
            "around a name that holds a comma or one of + - * : ^ ( )."
        )
