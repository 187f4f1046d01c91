import random
from itertools import combinations

import pytest

from exemplar_store.core.errors import ModelError
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.models.spec import parse_spec


def layout_of(*names):
    features = (Column(place, name, Role.FEATURE) for place, name in enumerate(names))
    return Layout((*features, Column(len(names), "outcome", Role.OUTCOME)))


ABCD = layout_of(*"abcd")
WIDE = layout_of(*(f"f{n}" for n in range(40)))


def terms(formula, layout=ABCD):
    spec = parse_spec(f"ndl:features={formula}", layout)
    return " ".join("".join(feature.name for feature in term) for term in spec.terms)


def spelled(formula, layout=ABCD):
    return str(parse_spec(f"ndl:features={formula}", layout)).partition("features=")[2]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("c + a", "a c"),
        (".-b", "a c d"),
        ("b:a", "ab"),
        ("a:a", "a"),
        ("a*b+c", "a b c ab"),
        ("a*b*c", "a b c ab ac bc abc"),
        ("a*b:c", "a bc abc"),
        ("a*b-a", "b ab"),
        ("(a+b):(c+d)", "ac ad bc bd"),
        ("(a+b+c)^2", "a b c ab ac bc"),
        ("(a+b+c)^9", "a b c ab ac bc abc"),
        (".^2-a:b-c", "a b d ac ad bc bd cd"),
        ("(.-d)^2-(a+b)", "c ab ac bc"),
        ("a:.", "a ab ac ad"),
    ],
)
def test_a_formula_expands_as_in_r(formula, expected):
    assert terms(formula) == expected


@pytest.mark.parametrize(
    "formula", ["", "a+", "a**b", "(a+b", "a)", "a^0", "a^b", "a^", "`a", "a-a", "(" * 999 + "a"]
)
def test_a_malformed_formula_is_an_error(formula):
    with pytest.raises(ModelError, match="formula"):
        terms(formula)


@pytest.mark.parametrize("formula", ["a*b", "a:b", ".^2"])
def test_a_model_without_interactions_refuses_them(formula):
    with pytest.raises(ModelError, match="has an interaction"):
        parse_spec(f"ib1:features={formula}", ABCD)


def test_the_size_of_a_formula_is_bounded():
    with pytest.raises(ModelError, match="more than 10,000 terms"):
        terms(".^40", WIDE)


def test_backticks_protect_operators_in_names():
    layout = layout_of("a*b", "log(f)", "two words")
    assert spelled("`a*b`:`log(f)` + two words", layout) == "`two words`+`a*b`:`log(f)`"


def test_the_spelling_stays_compact():
    assert spelled("c+b*a") == "a*b+c"
    assert spelled(".^2") == "(a+b+c+d)^2"
    assert len(spelled("(.-f0-f1)^2-f2:f3+f0:f1", WIDE)) < 200


@pytest.mark.parametrize("seed", range(30))
def test_the_spelling_reads_back_as_the_same_model(seed):
    generator, layout = random.Random(seed), layout_of(*"abcdef")
    possible = [term for order in (1, 2, 3) for term in combinations("abcdef", order)]
    chosen = generator.sample(possible, generator.randint(1, len(possible)))
    formula = "+".join(map(":".join, chosen))
    assert terms(spelled(formula, layout), layout) == terms(formula, layout)
    assert spelled(spelled(formula, layout), layout) == spelled(formula, layout)
