import csv
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exemplar_store.core.batch import MISSING, Cells, clean
from exemplar_store.core.errors import InputError
from exemplar_store.lexicon import Derived, Rule, Segmentation

ORTHOCODING = Path(__file__).parents[2].parent / "shared/reference/ndl/orthocoding.tsv"
RULES = [
    "suffix=3",
    "prefix=3",
    "ngrams=1+2+4",
    "syllables=2",
    "syllables=1,vowels=a,onsets=tt,stress=#",
    "length",
    "suffix=2,case=lower,drop=ˈ\u0301",
]
AWKWARD = "aAtn #_-.ˈː∅␣⟨\t\u0301\u0329\u032f\u0361\u1100\u1161"


def derive(rule: str, word: str, segments: str = "graphemes") -> str:
    columns = Rule.parse(f"w:{rule}").apply(Cells.of([word]), Segmentation.parse(segments))
    return "|".join(cells[0] for cells in columns)


@pytest.mark.parametrize(
    ("rule", "word", "expected"),
    [
        ("suffix=5", "Blauskung", "s|k|u|n|g"),
        ("suffix=5", "Ei", "∅|∅|∅|E|i"),
        ("prefix=3", "kitabu", "k|i|t"),
        ("prefix=3", "Ei", "E|i|∅"),
        ("suffix=6", "-#_ ∅", "∅|-|#|_|␣|⟨2205⟩"),
        ("suffix=2", "\u0301a", "\u0301|a"),
        ("suffix=3", "ˈhaːbn̩", "ː|b|n̩"),
        ("suffix=3,drop=ˈː", "ˈhaːbn̩", "a|b|n̩"),
        ("prefix=2,case=lower", "Öl", "ö|l"),
        ("suffix=3,drop=\u0301", "canción", "i|o|n"),
        ("suffix=2,drop=e", "céde", "é|d"),
        ("length", "ọ̀rọ̀", "3"),
        ("ngrams=3", "hand", "#ha_han_and_nd#"),
        ("ngrams=2", "nana", "#n_na_an_na_a#"),
        ("ngrams=2+1", "ab", "#a_ab_b#_a_b"),
        ("ngrams=5", "a", "#a#"),
        ("ngrams=2", "#_ a", "#⟨0023⟩_⟨0023⟩⟨005F⟩_⟨005F⟩␣_␣a_a#"),
    ],
)
def test_features_of_graphemes(rule: str, word: str, expected: str) -> None:
    assert derive(rule, word) == expected


@pytest.mark.parametrize(
    ("rule", "word", "expected"),
    [
        ("suffix=4", "h aʊ s", "∅|h|aʊ|s"),
        ("prefix=2", "r\\ E d", "r\\|E"),
        ("length", "h aʊ  s", "3"),
        ("ngrams=2", "h aʊ s", "#h_haʊ_aʊs_s#"),
        ("suffix=2,drop=012", "K AE1 T", "AE|T"),
    ],
)
def test_features_of_spaced_symbols(rule: str, word: str, expected: str) -> None:
    assert derive(rule, word, "spaces") == expected


@pytest.mark.parametrize(
    ("options", "word", "expected"),
    [
        ("", "Prominenz", "m|i|∅|n|e|nz"),
        ("", "Haus", "∅|∅|∅|H|au|s"),
        ("", "Äpfel", "∅|Ä|p|f|e|l"),
        ("", "pst", "∅|∅|∅|pst|∅|∅"),
        ("", "новый", "н|о|∅|в|ы|й"),
        ("", "ad hoc", "∅|a|d|h|o|c"),
        ("", "Tasche", "T|a|sc|h|e|∅"),
        (",onsets=ch+sch", "Tasche", "T|a|∅|sch|e|∅"),
        ("", "mɔn.stɐ", "m|ɔ|n|st|ɐ|∅"),
        ("", "bəˈʃtɛk", "b|ə|∅|ʃt|ˈɛ|k"),
        ("", "bətˈɔn", "b|ə|∅|t|ˈɔ|n"),
        (",drop=ˈ", "bəˈtɔn", "b|ə|∅|t|ɔ|n"),
        ("", "ˈhaːbn̩", "h|ˈaː|∅|b|n̩|∅"),
        ("", "kat͡sə", "k|a|∅|t͡s|ə|∅"),
        ("", "apʰa", "∅|a|∅|pʰ|a|∅"),
        ("", "baʊ̯ɐ", "b|aʊ̯|∅|∅|ɐ|∅"),
        ("", "kaːɔs", "k|aː|∅|∅|ɔ|s"),
        ("", "liːli̯ə", "l|iː|l|i̯|ə|∅"),
        (",vowels=aeiou", "yóyo", "y|ó|∅|y|o|∅"),
        (',vowels=a@E,stress="', 'g@"ha:be', 'g|@|∅|h|"a:|be'),
    ],
)
def test_syllables_of_graphemes(options: str, word: str, expected: str) -> None:
    assert derive(f"syllables=2{options}", clean(word)) == expected


@pytest.mark.parametrize(
    ("options", "word", "expected"),
    [
        ("", "p ɾ oː m iː n ɛ n t s", "m|iː|∅|n|ɛ|n t s"),
        ("", "b aʊ̯ ɐ", "b|aʊ̯|∅|∅|ɐ|∅"),
        ("", "uː ɐ̯", "∅|∅|∅|∅|uː ɐ̯|∅"),
        ("", "b ə ˈʃ t ɛ k", "b|ə|∅|ʃ t|ˈɛ|k"),
        ("", "ʁ e ˈaː l", "ʁ|e|∅|∅|ˈaː|l"),
        (",onsets=b r", "z e b r a", "z|e|∅|b r|a|∅"),
        (",vowels=EH+OW", "Y EH1 L OW0", "Y|EH1|∅|L|OW0|∅"),
    ],
)
def test_syllables_of_spaced_symbols(options: str, word: str, expected: str) -> None:
    assert derive(f"syllables=2{options}", word, "spaces") == expected


def test_a_vowel_that_no_grapheme_can_match_is_refused() -> None:
    with pytest.raises(InputError, match="'aI' is several graphemes"):
        derive("syllables=1,vowels=aI+a", "baIt")


@pytest.mark.skipif(not ORTHOCODING.exists(), reason="the output of R's ndl is not at hand")
def test_ngrams_equal_orthocoding_without_its_junk() -> None:
    with ORTHOCODING.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        rule = "ngrams=" + row["grams"].replace(",", "+")
        segments = "spaces" if row["tokenized"] == "TRUE" else "graphemes"
        cues = [cue for cue in row["cues"].split("_") if not cue.endswith("#NA")]
        assert derive(rule, row["word"].replace(".", " "), segments) == "_".join(cues)


def test_features_are_named_left_to_right() -> None:
    def names(text: str) -> str:
        return " ".join(feature.name for feature in Rule.parse(text).features)

    assert names("w:suffix=2") == "w_suffix2 w_suffix1"
    assert names("w:prefix=2") == "w_prefix1 w_prefix2"
    assert names("w:syllables=2") == "w_onset2 w_nucleus2 w_coda2 w_onset1 w_nucleus1 w_coda1"
    assert Rule.parse("w:ngrams=1+2").features == (Derived("w_ngrams1_2", "_", False),)
    assert Rule.parse("w:length").features == (Derived("w_length", None, True),)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("source", ["word", "base form", "a:b=c,d", "x:suffix=2", "length"])
def test_a_rule_reads_back_whatever_its_column(rule: str, source: str) -> None:
    renamed = replace(Rule.parse(f"w:{rule}"), source=source)
    assert str(renamed) == f"{source}:{rule}"
    assert Rule.parse(str(renamed)) == renamed


def test_the_text_of_a_rule_is_canonical() -> None:
    typed = " w : syllables = 02, drop=:, case=keep, vowels = ae"
    assert str(Rule.parse(typed)) == "w:syllables=2,vowels=ae,drop=:"
    assert Rule.parse("w:suffix=2") != Rule.parse("w:prefix=2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("suffix=5", "names no column"),
        (":suffix=5", "names no column"),
        ("w:sufix=5", "Did you mean 'suffix'"),
        ("w:suffix", "from 1 to 50"),
        ("w:suffix=0", "from 1 to 50"),
        ("w:suffix=51", "from 1 to 50"),
        ("w:suffix=1+2", "from 1 to 50"),
        ("w:ngrams=1,2", r"join sizes with \+"),
        ("w:ngrams=2+2", "repeated"),
        ("w:length=3", "takes no size"),
        ("w:suffix=2,vowels=a", "Unknown option 'vowels'"),
        ("w:suffix=2,case=upper", "Unknown case 'upper'"),
        ("w:syllables=2,vowels=a,e", "Unknown option 'e'"),
        ("w:syllables=2,vowels=", "with a value"),
        ("w:syllables=2,vowels=a,vowels=e", "once"),
    ],
)
def test_a_faulty_rule_is_explained(text: str, message: str) -> None:
    with pytest.raises(InputError, match=message):
        Rule.parse(text)


@pytest.mark.parametrize("text", RULES)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    words=st.lists(st.text(AWKWARD, max_size=6).map(clean), max_size=5),
    segmentation=st.builds(Segmentation, st.booleans()),
)
def test_each_row_gives_clean_cells_whatever_its_neighbours(
    text: str, words: list[str], segmentation: Segmentation
) -> None:
    rule = Rule.parse(f"w:{text}")
    columns = rule.apply(Cells.of(words), segmentation)
    alone = [rule.apply(Cells.of([word]), segmentation) for word in words]
    assert len(columns) == len(rule.features)
    for number, cells in enumerate(columns):
        values = cells.tolist()
        assert values == [row[number][0] for row in alone]
        assert sorted(cells.texts) == sorted(set(map(clean, values)))
        if not rule.drop:
            assert [value == MISSING for value in values] == [word == MISSING for word in words]
