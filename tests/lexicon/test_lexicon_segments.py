import subprocess
import sys

import pytest
import regex

from exemplar_store.core.errors import InputError
from exemplar_store.lexicon import Segmentation


@pytest.mark.parametrize(
    ("kind", "word", "segments"),
    [
        ("graphemes", "Häuser", "H|ä|u|s|e|r"),
        ("graphemes", "ad hoc", "a|d| |h|o|c"),
        ("graphemes", "ˈt͡saː.ln̩", "ˈ|t͡|s|a|ː|.|l|n̩"),
        ("graphemes", "ọ̀rọ̀", "ọ̀|r|ọ̀"),
        ("graphemes", "किताब", "कि|ता|ब"),
        ("spaces", "ˈt͡s aː  l\tn̩", "ˈt͡s|aː|l|n̩"),
    ],
)
def test_words_are_cut_as_declared(kind: str, word: str, segments: str) -> None:
    assert Segmentation.parse(kind).split(word) == tuple(segments.split("|"))


def test_the_shortcut_for_plain_letters_agrees_with_unicode() -> None:
    graphemes = Segmentation.parse()
    for letter in map(chr, range(0x2100)):
        word = f"a{letter}{letter}a"
        assert graphemes.split(word) == tuple(regex.findall(r"\X", word))


def test_a_segmentation_is_stored_by_name() -> None:
    assert str(Segmentation.parse()) == "graphemes"
    assert str(Segmentation.parse("spaces")) == "spaces"
    with pytest.raises(InputError, match="Did you mean 'spaces'"):
        Segmentation.parse("space")


def test_plain_words_do_not_load_regex() -> None:
    program = (
        "import sys; from exemplar_store.lexicon import Segmentation, change;"
        "change('Haus', 'Häuser', Segmentation()); sys.exit('regex' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
