import csv
from collections import Counter
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exemplar_store.core.batch import Cells, clean
from exemplar_store.core.errors import InputError
from exemplar_store.lexicon import Segmentation, change, changes, inflect

GRAPHEMES = Segmentation.parse("graphemes")
SPACES = Segmentation.parse("spaces")


@pytest.mark.parametrize(
    ("outcome", "pairs"),
    [
        ("∅", "Lehrer Lehrer, sheep sheep"),
        ("+en", "Frau Frauen, Bahn Bahnen"),
        ("a>ä +er", "Haus Häuser, Wald Wälder, Rathaus Rathäuser, amt ämter"),
        ("a>ä", "Vater Väter, apfel äpfel"),
        ("A>Ä", "Apfel Äpfel"),
        ("aa>ä +e", "Saal Säle"),
        ("-um +en", "Museum Museen, Album Alben"),
        ("-ex +izes", "Index Indizes"),
        ("i>a", "sing sang, ring rang, begin began, sit sat"),
        ("+d", "love loved, agree agreed"),
        ("+ed", "walk walked, need needed"),
        ("double +ed", "stop stopped, beg begged"),
        ("-y +ied", "try tried, carry carried"),
        ("ee>e +t", "keep kept, sleep slept, feel felt"),
        ("go=went", "go went"),
        ("be=were", "be were"),
        ("k- v+", "kitabu vitabu, kikapu vikapu"),
        ("m- wa+", "mtu watu, mtoto watoto"),
        ("ge+ -en +t", "machen gemacht, legen gelegt"),
        ("ge+ i>u", "singen gesungen, finden gefunden"),
        ("ge+ ei>it", "reiten geritten, streiten gestritten"),
        ("ita>utu", "kitab kutub"),
        ("ge+ e>o@2", "sprechen gesprochen, helfen geholfen"),
        ("<ge>@3 -en +t", "aufmachen aufgemacht, einkaufen eingekauft"),
        ("e>ie -ar +o", "pensar pienso, empezar empiezo"),
        ("o>ue -er +o", "poder puedo, volver vuelvo"),
        ("-s +bas", "cantas cantabas, amas amabas"),
        ("e>∅ +ar", "fågel fåglar, cykel cyklar"),
        ("<um>@1", "sulat sumulat, bili bumili"),
        ("copy(2)", "sulat susulat, bili bibili"),
        ("+- copy", "orang orang-orang, buku buku-buku"),
        ("->s-@2", "mother-in-law mothers-in-law"),
        ("+⟨002B⟩⟨002B⟩", "C C++"),
        ("-⟨002D⟩b", "a-b a"),
    ],
)
def test_words_that_change_alike_share_an_outcome(outcome: str, pairs: str) -> None:
    for base, form in map(str.split, pairs.split(",")):
        assert change(base, form, GRAPHEMES) == outcome
        assert inflect(base, outcome, GRAPHEMES) == form


@pytest.mark.parametrize(
    ("base", "form", "outcome"),
    [
        ("h aʊ s", "h ɔø z ɐ", "-aʊ␣s +ɔø␣z␣ɐ"),
        ("b aʊ m", "b ɔø m ə", "aʊ>ɔø +ə"),
        ("f r aʊ", "f r aʊ ə n", "+ə␣n"),
        ("S IH1 NG", "S AE1 NG", "IH1>AE1"),
        ("k a t", "k a ts", "-t +ts"),
    ],
)
def test_spaced_symbols_change_whole(base: str, form: str, outcome: str) -> None:
    assert change(base, form, SPACES) == outcome
    assert inflect(base, outcome, SPACES) == form


@pytest.mark.parametrize(
    ("word", "outcome", "form"),
    [
        ("Blauskung", "+en", "Blauskungen"),
        ("spling", "i>a", "splang"),
        ("wug", "double +ed", "wugged"),
        ("wug", "-y +ied", None),
        ("Tisch", "a>ä +e", None),
        ("kitabu", "m- wa+", None),
        ("um", "-um +en", None),
        ("m", "-um +en", None),
        ("aba", "ab- -ba", None),
        ("tun", "ge+ u>o@2", None),
        ("a", "copy(2)", None),
        ("ab", "<um>@2", None),
        ("forgo", "go=went", None),
        ("a̰", "a>ä", None),
        ("", "+en", None),
    ],
)
def test_a_change_applies_only_where_the_word_has_what_it_needs(
    word: str, outcome: str, form: str | None
) -> None:
    assert inflect(word, outcome, GRAPHEMES) == form


def test_other_text_is_not_taken_for_a_change() -> None:
    with pytest.raises(InputError, match="'plural' is not a change"):
        inflect("Haus", "plural", GRAPHEMES)


@st.composite
def related_words(draw: st.DrawFn) -> tuple[str, str]:
    """Two words put together from the same few pieces, so that they have much in common."""
    signs = "aä -+<>=@∅␣⟨⟩2\t\r\n\u0301\u0338\u200d\u1100\u1161\U0001f1e9"
    alphabet = draw(st.sampled_from(["ab", "abc ", "abcdefgä", signs]))
    pieces = draw(st.lists(st.text(alphabet, min_size=1, max_size=3), min_size=2, max_size=5))
    words = st.lists(st.sampled_from(pieces), min_size=1, max_size=5).map("".join).map(clean)
    return draw(words), draw(words)


@settings(derandomize=True, deadline=None, max_examples=800)
@given(related_words() | st.tuples(st.text().map(clean), st.text().map(clean)))
def test_a_words_own_change_gives_back_its_form(pair: tuple[str, str]) -> None:
    base, form = pair
    for segmentation in (GRAPHEMES, SPACES):
        outcome = change(base, form, segmentation)
        assert outcome == clean(outcome) != ""
        assert inflect(base, outcome, segmentation) == form


def test_very_long_words_are_matched_at_their_edges() -> None:
    stem = "ab" * 20_000
    assert change(stem + "ing", stem + "ang", GRAPHEMES) == "i>a"
    assert change("m" + stem, "wa" + stem, GRAPHEMES) == "m- wa+"


def test_a_row_without_both_words_has_no_outcome() -> None:
    bases = Cells.of(["Frau", "", "Bahn", "Frau", "Frau"])
    forms = Cells.of(["Frauen", "Leute", "Bahnen", "", "Frauen"])
    outcomes = changes(bases, forms, GRAPHEMES)
    assert outcomes.tolist() == ["+en", "", "+en", "", "+en"]
    assert sorted(outcomes.texts) == ["", "+en"]
    assert changes(Cells.of([]), Cells.of([]), GRAPHEMES).tolist() == []


def test_german_plurals_fall_into_few_classes() -> None:
    with (files("exemplar_store") / "data/german_nouns.tsv").open(encoding="utf-8") as file:
        nouns = [(row["singular"], row["plural"]) for row in csv.DictReader(file, delimiter="\t")]
    singulars, plurals = zip(*nouns, strict=True)
    outcomes = changes(Cells.of(singulars), Cells.of(plurals), GRAPHEMES).tolist()
    classes = Counter(outcomes)
    assert len(classes) == 22
    assert [outcome for outcome, _ in classes.most_common(5)] == ["+en", "+e", "+n", "∅", "a>ä +e"]
    for (singular, plural), outcome in zip(nouns, outcomes, strict=True):
        assert inflect(singular, outcome, GRAPHEMES) == plural
