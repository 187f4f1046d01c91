import csv
import gzip
import io
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from formats_support import exported, table
from hypothesis import given, settings
from hypothesis import strategies as st

from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError
from exemplar_store.formats import FORMATS, csv_cell

SCRAPS = [*"aä01 ,;|\t\n\r\"'\\=-+@#%?_.(){}\x1b\ufeff", "UNK", '="', "\u0308"]
TRICKY = st.lists(st.sampled_from(SCRAPS), max_size=4).map("".join).map(clean)
BITS = st.sampled_from("01")


def tables(width: int) -> st.SearchStrategy[list[list[str]]]:
    """Rows of harmless cells, with a few tricky ones so that strict formats hold some of them."""

    def spiced(rows: list[list[str]], spice: list[tuple[int, str]]) -> list[list[str]]:
        for place, text in spice:
            rows[place // width % len(rows)][place % width] = text
        return [[*row[:-1], row[-1] or "x"] for row in rows]

    rows = st.lists(st.lists(BITS, min_size=width, max_size=width), min_size=1, max_size=3)
    return st.builds(spiced, rows, st.lists(st.tuples(st.integers(0, 8), TRICKY), max_size=4))


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.data())
def test_export_then_read_is_the_identity(format: str, data: st.DataObject) -> None:
    names, roles = {
        "events": (["Cues", "Outcomes"], {"sets": {"Cues": "|"}}),
        "unimorph": (["lemma", "form", "features"], {"inflect": "lemma:form"}),
    }.get(format, (["f1", "f2", "class"], {}))
    if format.startswith("am"):
        names, roles = ["label", "f1", "class"], {"label": "label"}
    rows = [names, *data.draw(tables(len(names)))]
    try:
        content = exported(rows, format, **roles)
    except InputError:
        assert format not in ("jsonl", "parquet")
        return
    if format == "events":
        rows = [[clean("_".join(filter(None, cues.split("|")))), other] for cues, other in rows]
    width = {"compact": len(rows[1][0]), "sparse": 2, "binary": 2}.get(format)
    assert table(content, format=format, width=width) == rows


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "arff"])
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(TRICKY.filter(bool), min_size=2, max_size=3, unique_by=str.casefold))
def test_any_column_names_read_back(format: str, names: list[str]) -> None:
    rows = [names, ["x"] * len(names)]
    if format in ("jsonl", "arff") or not any("\r" in n or "\n\ufeff" in n for n in names):
        assert table(exported(rows, format), format=format) == rows


def test_a_cell_that_could_run_is_guarded() -> None:
    texts = ["-en", "=", "+x", "@", '=A1&"x"', "-1+1", "-", "-0.5", "'@n", "a,b"]
    assert next(csv.reader([",".join(map(csv_cell, texts))])) == [
        *('="-en"', '="="', '="+x"', '="@"', '="=A1&""x"""', '="-1+1"'),
        *("-", "-0.5", "'@n", "a,b"),
    ]


def test_a_workbook_holds_only_text() -> None:
    content = exported([["=word", "class"], ["=1+1", "#N/A"], ["-en", "007"]], "xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(content)).worksheets[0]
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s"}


NOUNS = [
    ["word", "plural", "last_coda", "gender", "n", "note"],
    ["Haus", "-er", "s", "N", "2", "x y"],
    ["Kuh", "-e", "@", "F", "1", ""],
    ["Ohr", "-en", "r", "N", "0", ""],
]
ROLES = {"outcome": "plural", "label": "word", "frequency": "n", "ignore": ("note",)}


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("c4.5", "s,N,-er\ns,N,-er\n@,F,-e\n"),
        ("am", "-er , s N , Haus\n-er , s N , Haus\n-e , @ F , Kuh\n"),
        (
            "arff",
            "@relation exemplars\n\n@attribute last_coda {s,'@'}\n@attribute gender {N,F}\n"
            "@attribute plural {-er,-e}\n\n@data\ns,N,-er\ns,N,-er\n'@',F,-e\n",
        ),
        (
            "events",
            "Cues\tOutcomes\tFrequency\nlast.coda=s_gender=N\t-er\t2\n"
            "last.coda=@_gender=F\t-e\t1\nlast.coda=r_gender=N\t-en\t0\n",
        ),
    ],
)
def test_other_programs_get_what_a_learner_sees(format: str, text: str) -> None:
    assert exported(NOUNS, format, **ROLES).decode() == text


@pytest.mark.parametrize(
    ("format", "value", "why"),
    [
        ("c4.5", "a,b", "'a,b' in column 'f1', which contains ','"),
        ("c4.5", "", "the missing values of column 'f1'"),
        ("columns", "a b", "contains ' '"),
        ("compact", "ab", "different lengths"),
        ("binary", "2", "other than 0 and 1"),
        ("am", "=", "is reserved"),
        ("events", "a_b", "contains '_'"),
        ("xlsx", "a\x1bb", "contains"),
    ],
)
def test_a_format_says_what_it_cannot_hold(format: str, value: str, why: str) -> None:
    with pytest.raises(InputError, match=f"The {format} format cannot hold .*{why}"):
        exported([["f1", "class"], [value, "x"]], format)


def test_a_missing_value_is_written_as_its_token() -> None:
    assert exported([["f1", "class"], ["", "x"]], "c4.5", missing=("?",)) == b"?,x\n"


@pytest.mark.skipif(not shutil.which("timbl"), reason="TiMBL is not installed")
@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("c4.5", []),
        ("columns", []),
        ("tabbed", ["-F", "Tabbed"]),
        ("arff", ["-F", "ARFF"]),
        ("compact", ["-F", "Compact", "-l", "1"]),
        ("sparse", ["-F", "Sparse", "-N", "2"]),
        ("binary", ["-F", "Binary", "-N", "2"]),
    ],
)
def test_timbl_reads_every_exported_row(format: str, options: list[str], tmp_path: Path) -> None:
    rows = [["f1", "f2", "class"], *map(list, ["10a", "01b", "11c", "00d"])]
    (tmp_path / "data").write_bytes(exported(rows, format))
    command = ["timbl", "-f", "data", "-t", "data", "-o", "out", *options]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "(4/4)" in log.stdout


def test_pyndl_reads_exported_events(tmp_path: Path) -> None:
    pyndl = pytest.importorskip("pyndl.io", reason="pyndl is not installed")
    path = tmp_path / "events.tab.gz"
    path.write_bytes(gzip.compress(exported(NOUNS, "events", **ROLES)))
    assert list(pyndl.events_from_file(path)) == [
        *[(["last.coda=s", "gender=N"], ["-er"])] * 2,
        (["last.coda=@", "gender=F"], ["-e"]),
    ]
