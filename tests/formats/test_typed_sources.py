import datetime
import io
import re
import sys
import zipfile
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from formats_support import cells, load, table

from exemplar_store.core import limits
from exemplar_store.core.errors import InputError, MissingExtraError
from exemplar_store.formats import from_dicts, read

DATA = {
    "word": [" Ba\u0308r", "NA", None],
    "count": [3.0, float("nan"), 0.1],
    "strong": [True, None, False],
    "cues": [["a", "b"], [], None],
}
TABLE = [list(DATA), ["Bär", "3", "true", "a|b"], ["NA", "", "", ""], ["", "0.1", "false", ""]]


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame(DATA),
        pd.DataFrame(DATA).convert_dtypes(),
        pd.DataFrame(DATA).astype({"word": "category", "count": "float32"}),
        pd.DataFrame(DATA).set_index("word"),
        pl.DataFrame(DATA),
        pl.DataFrame(DATA).cast({"word": pl.Categorical, "count": pl.Float32}),
        pa.table(DATA),
        pa.table(DATA).to_pylist(),
    ],
)
def test_every_kind_of_table_gives_the_same_rows(source: Any, monkeypatch: Any) -> None:
    monkeypatch.setattr(limits, "BATCH_CELLS", 8)
    assert table(source) == TABLE
    assert load(source).lines.tolist() == [1, 2, 3]
    with read(source) as reading:
        assert reading.roles.sets == {"cues": "|"}


def test_a_parquet_index_is_not_the_outcome() -> None:
    frame = pd.DataFrame(DATA)
    assert table(frame.set_index("word").to_parquet(), format="parquet") == TABLE
    assert table(frame.set_axis([5, 3, 9]).to_parquet(), format="parquet") == TABLE


@pytest.mark.parametrize("empty", [pd.DataFrame(DATA)[:0], pl.DataFrame(DATA)[:0]])
def test_an_empty_table_gives_its_columns(empty: Any) -> None:
    assert table(empty) == TABLE[:1]


def test_values_of_mixed_types_stay_apart() -> None:
    values = [1, True, "1.0", np.int64(7), pd.NA, pd.NaT, datetime.datetime(2024, 3, 1)]
    texts = [["1"], ["true"], ["1.0"], ["7"], [""], [""], ["2024-03-01"]]
    assert table(pd.DataFrame({"x": values}))[1:] == texts
    assert cells(from_dicts([{"x": value} for value in values])) == texts


def test_dicts_may_differ_in_their_keys() -> None:
    batch = from_dicts([{"Word": "a", "coda": "t"}, {"CODA": "k"}, {}], first_line=7)
    assert list(batch.columns) == ["Word", "coda"]
    assert cells(batch) == [["a", "t"], ["", "k"], ["", ""]]
    assert batch.lines.tolist() == [7, 8, 9]
    with pytest.raises(InputError, match="used twice"):
        from_dicts([{"word": "a", "Word": "b"}])


def test_a_list_takes_the_separator_of_its_column() -> None:
    rows = [{"Cues": {"b", "a"}}, {"cues": ["a_b"]}, {"word": ["a"]}]
    batch = from_dicts(rows, sets={"CUES": "_"})
    assert cells(batch) == [["a_b", ""]]
    assert [row.line for row in batch.rejected if "--set" in row.reason] == [2, 3]


@pytest.mark.parametrize("value", ["a\0", "\ud800", {"a": 1}, b"a", [["a"]]])
def test_a_value_that_is_not_text_is_rejected(value: object) -> None:
    batch = from_dicts([{"word": "a"}, {"word": value}])
    assert cells(batch) == [["a"]]
    assert [(row.line, row.text.isprintable()) for row in batch.rejected] == [(2, True)]


@pytest.mark.parametrize("source", [{"word": "a"}, ["word"], 3, io.StringIO("a"), pd.Series([1])])
def test_other_sources_are_refused(source: object) -> None:
    with pytest.raises(InputError):
        load(source)


def test_json_numbers_stay_as_typed() -> None:
    text = '{"a": 1, "b": ["x", 2]}\n\n{"A": 1.0, "b": null}\n{"a": true}\n'
    assert table(text, format="jsonl") == [["a", "b"], ["1", "x|2"], ["1.0", ""], ["true", ""]]


@pytest.mark.parametrize(
    "bad", ['{"a": ', "3", '{"a": 1} {"a": 2}', '{"a": 1, "a": 2}', '{"a": "\\u0000"}', "[" * 9999]
)
def test_a_bad_json_line_is_rejected(bad: str) -> None:
    batch = load(f'{{"a": 1}}\n\n{bad}\n{{"a": 2}}\n', format="jsonl")
    assert (batch.lines.tolist(), [row.line for row in batch.rejected]) == ([1, 4], [3])


def test_a_json_array_is_explained() -> None:
    with pytest.raises(InputError, match="not JSON Lines"):
        load('[{"a": 1}, {"a": 2}]')


def workbook(**sheets: list[list[object]]) -> bytes:
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_spreadsheet_cells_read_as_they_show() -> None:
    values = [3.0, 0.1 + 0.2, True, datetime.date(2024, 3, 1), "007"]
    data = workbook(nouns=[[], [None, "word", "class"], *([None, value] for value in values)])
    assert table(data, format="xlsx") == [
        ["word", "class"],
        *([text, ""] for text in ["3", "0.3", "TRUE", "2024-03-01", "007"]),
    ]
    assert load(data, format="xlsx").lines.tolist() == [3, 4, 5, 6, 7]


def test_errors_and_uncalculated_formulas_are_rejected() -> None:
    data = workbook(nouns=[["word", "class"], ["a", "#NAME?"], ["b", "=A3"], ["c", "e"]])
    batch = load(data, format="xlsx")
    assert cells(batch) == [["c", "e"]]
    assert "B2 holds the error #NAME?" in batch.rejected[0].reason
    assert "formula in B3" in batch.rejected[1].reason


def test_a_formula_reads_as_its_saved_result() -> None:
    data = workbook(nouns=[["word", "class"], ["a", "b"], ["c", "=1+1"], ["d", "e"]])
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", old.read(name)))
    assert table(saved.getvalue(), format="xlsx")[1:] == [["a", "b"], ["c", "2"], ["d", "e"]]


def test_a_sheet_is_chosen_only_where_there_is_no_doubt() -> None:
    nouns, verbs = [["word", "class"], ["Haus", "er"]], [["word", "class"], ["go", "went"]]
    assert table(workbook(nouns=nouns, notes=[["Read me"]]), format="xlsx") == nouns
    data = workbook(nouns=nouns, verbs=verbs)
    with pytest.raises(InputError, match=r"'nouns', 'verbs'.*--sheet"):
        load(data, format="xlsx")
    assert table(data, format="xlsx", sheet="verbs") == verbs


def test_a_title_in_a_sheet_is_noticed() -> None:
    data = workbook(nouns=[["Nouns"], ["word", "class"], ["Haus", "er"]])
    with pytest.raises(InputError, match="--skip-lines"):
        load(data, format="xlsx")
    assert table(data, format="xlsx", skip_lines=1) == [["word", "class"], ["Haus", "er"]]


def test_excel_names_its_extra(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(MissingExtraError, match="excel"):
        load(b"PK", format="xlsx")


def test_a_parquet_file_with_any_byte_damaged_gives_rows_or_a_message() -> None:
    frame = pd.DataFrame({"word": ["Bär", "Tag"], "seen": pd.to_datetime(["2020", "2021"])})
    whole, refused = frame.to_parquet(compression=None), 0
    for place in range(0, len(whole), 5):
        try:
            load(whole[:place] + b"\xfa" + whole[place + 1 :], format="parquet")
        except InputError:
            refused += 1
    assert refused > 50
