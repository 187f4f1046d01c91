import gzip
import io
from pathlib import Path

import pytest
from formats_support import SHARED, cells, load, present, table

from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats import ReadOptions, read

FILES = SHARED / "reference" / "files"


def roles_of(text: str, **options: object) -> tuple[Roles, bool]:
    with read(io.BytesIO(text.encode()), ReadOptions(**options)) as reading:
        return reading.roles, reading.named


@pytest.mark.parametrize(
    ("format", "width", "text", "rows"),
    [
        ("c4.5", None, '", a b ,X.\n\n?,#,.\n', [['"', "a b", "X"], ["?", "#", "."]]),
        ("c4.5", None, "a,b,X,\nc,d,Y,\n", [["a", "b", "X"], ["c", "d", "Y"]]),
        ("columns", None, " a \t b X.\n", [["a", "b", "X."]]),
        ("tabbed", None, "a b\t,\tX\n", [["a b", ",", "X"]]),
        ("compact", 2, "aaa\u0308bXX\n", [["aa", "äb", "XX"]]),
        ("sparse", 2, "(2,0.5)X\n(2,1)(1,3)Y.\n", [["0", "0.5", "X"], ["3", "1", "Y"]]),
        ("binary", 2, "2,X\nY\n1, 2,Z.\n", [["0", "1", "X"], ["0", "0", "Y"], ["1", "1", "Z"]]),
    ],
)
def test_timbl_formats(format: str, width: int | None, text: str, rows: list[list[str]]) -> None:
    assert table(text, format=format, width=width) == [["f1", "f2", "class"], *rows]
    assert roles_of(text, format=format, width=width) == (Roles(outcome="class"), False)


def test_columns_name_a_headless_format() -> None:
    assert roles_of("a,X\n", format="c4.5", columns=("coda", "plural")) == (Roles("plural"), True)
    with pytest.raises(InputError, match="3 names, but the file has 2"):
        load("a,X\n", format="c4.5", columns=("a", "b", "c"))


@pytest.mark.parametrize(
    ("format", "good", "bad"),
    [
        ("c4.5", "a,b,X", "a,X"),
        ("columns", "a b X", "a b c X"),
        ("compact", "aabbXX", "aabbX"),
        ("sparse", "(1,2)X", "(3,2)X"),
        ("sparse", "(1,2)X", "(1,2)(1,3)X"),
        ("sparse", "(1,2)X", "(1,2X"),
        ("binary", "1,X", "0,X"),
        ("am", "e 310", "e 31"),
        ("unimorph", "go\twent\tV;PST", "go\twent"),
    ],
)
def test_a_bad_row_is_rejected(format: str, good: str, bad: str) -> None:
    width = 2 if format in ("compact", "sparse", "binary") else None
    batch = load(f"{good}\n{bad}\n{good}\n", format=format, width=width)
    assert batch.lines.tolist() == [1, 3]
    assert [(row.line, row.text) for row in batch.rejected] == [(2, bad)]


def test_a_width_is_asked_for() -> None:
    with pytest.raises(InputError, match="--width"):
        load("1,X\n", format="binary")


@pytest.mark.parametrize(
    "text", ["# note\ne , 3 = , a, b\nUNK,? 1\n", "# a, b\ne 3=  a; b\nUNK ?1\n"]
)
def test_both_styles_of_am(text: str) -> None:
    label = "a; b" if ";" in text else "a, b"
    assert table(text, format="am") == [
        ["label", "f1", "f2", "class"],
        [label, "3", "", "e"],
        ["", "?", "1", ""],
    ]
    assert roles_of(text, format="am") == (Roles("class", "label"), False)


def test_a_comma_in_the_first_comment_leaves_the_style_of_am_open() -> None:
    with pytest.raises(InputError, match="am-nocommas"):
        load("e 31 a, b\n", format="am")
    assert table("e 31 a, b\n", format="am-nocommas")[1] == ["a, b", "3", "1", "e"]


ARFF = """% A comment
@RELATION nouns
@attribute 'the word' string
@attribute length REAL
@attribute class{e,'?', "a, b"}
@data
'\\'ta:k', 4, e
% Another
?, ?, '?'
{0 'x, y', 2 "a, b"}
{0 z}
"""


def test_arff() -> None:
    assert table(ARFF, format="arff") == [
        ["the word", "length", "class"],
        ["'ta:k", "4", "e"],
        ["", "", "?"],
        ["x, y", "0", "a, b"],
        ["z", "0", "e"],
    ]
    assert roles_of(ARFF, format="arff") == (Roles("class", numeric=("length",)), True)


@pytest.mark.parametrize("bad", ["a,1,undeclared", "'ta:k,1,e", "a,1,e,{2}", "{3 a}"])
def test_a_bad_row_of_arff_is_rejected(bad: str) -> None:
    assert [row.line for row in load(ARFF + bad, format="arff").rejected] == [12]


def test_events() -> None:
    text = 'Cues\tOutcomes\tFrequency\n"a_b"\tx_y\t3\n'
    roles = Roles("Outcomes", frequency="Frequency", sets={"Cues": "_", "Outcomes": "_"})
    assert table(text, format="events")[1] == ['"a_b"', "x_y", "3"]
    assert roles_of(text, format="events") == roles_of(text) == (roles, True)
    assert roles_of(text, format="tsv") == (Roles(), True)


def test_events_as_r_writes_them() -> None:
    text = '"Word" "Cues" "Outcomes"\n"1" "ab" "a_b" "x"\n'
    assert table(text, format="events") == [["Word", "Cues", "Outcomes"], ["ab", "a_b", "x"]]
    assert roles_of(text, format="events")[0].ignore == ("Word",)


def test_the_first_event_is_not_discarded_as_a_header() -> None:
    with pytest.raises(InputError, match="--columns cues,outcomes"):
        load("a_b\tx\n", format="events")
    assert table("a_b\tx\n", format="events", columns=("cues", "outcomes"))[1] == ["a_b", "x"]


def test_unimorph() -> None:
    text = "give up\tgave up\tV;PST\n\n"
    assert table(text, format="unimorph") == [
        ["lemma", "form", "features"],
        text.strip().split("\t"),
    ]
    assert roles_of(text, format="unimorph") == (Roles(inflect="lemma:form"), True)


@pytest.mark.parametrize(
    ("name", "format", "size", "width", "outcome"),
    [
        ("chapter_3_commas.txt", "am", 5, 5, "e"),
        ("chapter_3_no_commas.txt", "am", 5, 5, "e"),
        ("finnverb.txt", "am", 173, 12, "B"),
        ("issue42.txt", "am", 3, 28, "charcoal-rot"),
        ("finnverb.arff", None, 173, 11, "B"),
        ("soybean.arff", None, 683, 36, "diaporthe-stem-canker"),
        ("event_file_simple.tab.gz", None, 17, 2, "A"),
        ("event_file_multiple_cues.tab.gz", "events", 17, 2, "A"),
    ],
)
def test_real_files(name: str, format: str | None, size: int, width: int, outcome: str) -> None:
    rows = table(present(FILES / name), format=format)[1:]
    assert (len(rows), len(rows[0]), rows[0][-1]) == (size, width, outcome)


def test_the_same_data_in_two_formats_gives_the_same_rows() -> None:
    def am(name: str) -> list[list[str]]:
        return cells(load(present(FILES / name), format="am"))

    assert am("chapter_3_commas.txt") == am("chapter_3_no_commas.txt")
    assert [row[1:] for row in am("finnverb.txt")] == table(present(FILES / "finnverb.arff"))[1:]


def test_the_example_of_timbl() -> None:
    path = present(Path("/usr/share/doc/timbl/examples/dimin.train"))
    rows = [line.split(",") for line in path.read_text().splitlines()]
    assert table(gzip.compress(path.read_bytes()), format="c4.5")[1:] == rows
    with pytest.raises(InputError, match="--input-format"):
        load(path)
