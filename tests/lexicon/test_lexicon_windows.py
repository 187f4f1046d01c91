from dataclasses import replace

import numpy as np
import pytest

from exemplar_store.core.batch import Batch, Cells, Rejected
from exemplar_store.core.errors import InputError
from exemplar_store.lexicon import Segmentation, Window

GRAPHEMES = Segmentation.parse("graphemes")
SPACES = Segmentation.parse("spaces")
WINDOW = Window.parse("word:sounds=1")


def batch_of(**columns: list[str]) -> Batch:
    cells = {name: Cells.of(texts) for name, texts in columns.items()}
    return Batch(cells, np.arange(len(columns["word"])) + 2)


def slide(batch: Batch, source: Segmentation = GRAPHEMES) -> Batch:
    result = WINDOW.apply(batch, source, SPACES)
    for cells in result.columns.values():
        assert sorted(cells.texts) == sorted(set(cells.tolist()))
    return result


def table(batch: Batch) -> list[str]:
    return ["|".join(row.values()) for row in batch.rows()]


def test_each_position_becomes_a_row() -> None:
    result = slide(batch_of(word=["Kuh", "Ei"], sounds=["k uː ∅", "aɪ _"], kind=["F", "N"]))
    assert list(result.columns)[3:] == ["word_left1", "word_focus", "word_right1"]
    assert table(result) == [
        "Kuh|k|F|∅|K|u",
        "Kuh|uː|F|K|u|h",
        "Kuh|∅|F|u|h|∅",
        "Ei|aɪ|N|∅|E|i",
        "Ei|_|N|E|i|∅",
    ]
    assert result.lines.tolist() == [2, 2, 2, 3, 3]


def test_a_window_slides_over_the_words_of_a_sentence() -> None:
    result = slide(batch_of(word=["dogs bark"], sounds=["N V"]), SPACES)
    assert table(result) == ["dogs bark|N|∅|dogs|bark", "dogs bark|V|dogs|bark|∅"]


def test_a_space_is_a_position_and_not_a_missing_value() -> None:
    result = WINDOW.apply(batch_of(word=["a b"], sounds=["A B"]), GRAPHEMES, GRAPHEMES)
    assert table(result)[1] == "a b|␣|a|␣|b"


def test_a_query_needs_no_target() -> None:
    assert table(slide(batch_of(word=["ab"]))) == ["ab|∅|a|b", "ab|a|b|∅"]
    mixed = batch_of(word=["ab", "c"], sounds=["", "k"])
    assert table(slide(mixed)) == ["ab||∅|a|b", "ab||a|b|∅", "c|k|∅|c|∅"]


def test_rows_that_cannot_be_aligned_are_rejected() -> None:
    batch = batch_of(word=["Kuh", "a", "", ""], sounds=["k uː", "aː", "x", ""])
    result = slide(replace(batch, rejected=(Rejected(1, "earlier", ""),)))
    assert table(result) == ["a|aː|∅|a|∅"]
    assert [row.line for row in result.rejected] == [1, 2, 4, 5]
    assert result.rejected[1].reason.startswith("'word' has 3 segments and 'sounds' has 2")
    assert result.rejected[1].text == "Kuh\tk uː"
    assert result.rejected[2].reason.startswith("'word' is empty")


def test_an_empty_batch_stays_empty() -> None:
    assert table(slide(batch_of(word=[], sounds=[]))) == []
    assert table(slide(batch_of(word=[""], sounds=[""]))) == []


def test_a_column_is_never_overwritten() -> None:
    with pytest.raises(InputError, match="'word_focus'"):
        slide(batch_of(word=["a"], word_focus=["b"]))


def test_a_window_reads_back() -> None:
    window = Window.parse(" a:b : tag=x = 2")
    assert (window.source, window.target, window.width) == ("a:b", "tag=x", 2)
    assert Window.parse(str(window)) == window
    names = [feature.name for feature in replace(window, source="w").features]
    assert names == ["w_left2", "w_left1", "w_focus", "w_right1", "w_right2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word=4", "INPUT:OUTPUT=WIDTH"),
        ("word:sounds", "INPUT:OUTPUT=WIDTH"),
        ("word: =4", "INPUT:OUTPUT=WIDTH"),
        ("word:Word=4", "two columns"),
        ("word:sounds=-1", "from 0 to 50"),
    ],
)
def test_a_faulty_window_is_explained(text: str, message: str) -> None:
    with pytest.raises(InputError, match=message):
        Window.parse(text)
