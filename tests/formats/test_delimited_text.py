import csv
import gzip
import io
import subprocess
import sys
from pathlib import Path

import pytest
from formats_support import cells, load, table

from exemplar_store.core import limits
from exemplar_store.core.errors import InputError, LimitError
from exemplar_store.formats import ReadOptions, format_of, grid, read

CLEAN = "word,gender,plural\nBär,M,en\nHaus,N,Uer\n"
NOUNS = [["word", "gender", "plural"], ["Bär", "M", "en"], ["Haus", "N", "Uer"]]


@pytest.fixture(autouse=True, params=["line by line", "at once"])
def _both_paths(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.param == "at once":
        monkeypatch.setattr(grid, "ARROW_FROM", 0)


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "blank rows": ",,\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separator in the rows": "word,gender,plural\nBär,M,en,\nHaus,N,Uer,\n",
    "padded with spaces": CLEAN.replace(",", " , "),
    "padded with tabs": CLEAN.replace(",", ",\t"),
    "padded quotes": 'word,gender,plural\n "Bär" , "M",en\nHaus,N,Uer\n',
    "decomposed": CLEAN.replace("ä", "a\u0308"),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "pandas index": ",word,gender,plural\n0,Bär,M,en\n1,Haus,N,Uer\n",
    "write.csv": '"","word","gender","plural"\n"1","Bär","M","en"\n"2","Haus","N","Uer"\n',
    "write.table": '"word" "gender" "plural"\n"1" "Bär" "M" "en"\n"2" "Haus" "N" "Uer"\n',
    "write.table unquoted": "word\tgender\tplural\n1\tBär\tM\ten\n2\tHaus\tN\tUer\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved: str) -> None:
    assert table(SAVED[saved]) == NOUNS


def test_values_stay_as_typed() -> None:
    values = ["NA", "null", "true", "007", "1.0", "#", "'@n", "'-", '="007"', "a\u2028b", "a\fb"]
    assert table("word\n" + "\n".join(values))[1:] == [[value] for value in values]


def test_row_names_that_are_words_are_kept_but_ignored() -> None:
    text = '"gender" "plural"\n"Bär" "M" "en"\n'
    assert table(text) == [["row_name", "gender", "plural"], ["Bär", "M", "en"]]
    with read(io.BytesIO(text.encode())) as reading:
        assert reading.roles.ignore == ("row_name",)


def test_a_header_alone_gives_its_columns() -> None:
    assert table("word,plural\n") == [["word", "plural"]]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(
    "rows",
    [
        [['"ta:k', "x", "e"], ['"hUnt', "y", "e"]],
        [["x", "y", '"ta:k'], ["x", "y", "z"], ["x", "y", '"hUnt']],
        [['"', "a", "e"], ['"', "b", "e"]],
        [["a", "b", '"'], ["c", "d", '"']],
        [['"', '"', "e"]],
        [['"ta:k', '"ta:g@', 'b@"la:k']],
    ],
)
def test_stress_marks_swallow_nothing(rows: list[list[str]], delimiter: str) -> None:
    rows = [["word", "coda", "class"], *rows]
    assert table("\n".join(map(delimiter.join, rows))) == rows
    assert table("\n".join(delimiter.join([*row, ""]) for row in rows)) == rows


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("cell", ["a,b;c\td", '"ta:k', '"', "two\nlines", "a\n\nb", "r\\"])
def test_real_quoting_is_read(cell: str, quoting: int, delimiter: str) -> None:
    rows = [["word", "coda", "class"], ["x", "y", cell], [cell, "y", "z"]]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert table(text.getvalue()) == rows


def test_a_wrapped_header_is_read() -> None:
    assert table('"last\nletter";class\na;b\n') == [["last\nletter", "class"], ["a", "b"]]


def test_the_escapes_of_write_table_are_read() -> None:
    text = '"word" "coda"\n"1" "\\"ta:k" "r\\"\n"2" "\\"" "a b"\n'
    assert table(text)[1:] == [['"ta:k', "r\\"], ['"', "a b"]]


@pytest.mark.parametrize(
    "body", ['"ta:k,x\n"Hello",y\n', '"Hello",y\n"ta:k,x\n', 'x,"ta:k\ny,b\nz,5"\n']
)
def test_quotes_used_in_both_ways_are_refused_until_settled(body: str) -> None:
    with pytest.raises(InputError, match=r"Lines 2 and \d disagree.*--quotes"):
        load("word,class\n" + body)
    assert table("word,class\n" + body, quotes="none")[1:] == [
        line.split(",") for line in body.splitlines()
    ]


def test_a_short_row_is_not_mended_by_splitting_its_quoted_cell() -> None:
    batch = load('word,coda,class\n"a,b",c\n')
    assert len(batch) == 0
    assert "--quotes none" in batch.rejected[0].reason


def test_bad_rows_are_rejected_with_their_physical_lines() -> None:
    batch = load('"word",class\n\n"a\nb",x\nshort\nc,y,long\nn\0l,z\n"open,z\nd,z\n')
    assert cells(batch) == [["a\nb", "x"], ["d", "z"]]
    assert batch.lines.tolist() == [3, 9]
    assert [(row.line, row.text) for row in batch.rejected] == [
        (5, "short"),
        (6, "c,y,long"),
        (7, "n\\x00l\tz"),
        (8, '"open,z'),
    ]
    assert batch.rejected[0].reason.startswith("expected 2 cells, found 1")


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_long_first_row_is_not_taken_for_row_names(delimiter: str) -> None:
    batch = load("f1,class\n1,2,3\n4,5\n".replace(",", delimiter))
    assert (cells(batch), [row.line for row in batch.rejected]) == ([["4", "5"]], [2])


def test_a_cell_after_the_trailing_separator_is_rejected() -> None:
    assert [row.line for row in load("word,class,\na,b,\nc,d,e\n").rejected] == [3]


def test_the_header_of_a_joined_file_is_not_data() -> None:
    batch = load(CLEAN + "\ufeff" + CLEAN)
    assert cells(batch) == NOUNS[1:] * 2
    assert [row.line for row in batch.rejected] == [4]


@pytest.mark.parametrize(
    "text",
    [
        "Bär,M,en\nHund,M,e\nFrau,F,en\n",
        "=,=,k,T\n=,+,f,E\n",
        "5.1,3.5,setosa\n4.9,3.0,virginica\n",
        "a,b,X\nc,d,X\n",
    ],
)
def test_a_missing_header_is_noticed(text: str) -> None:
    with pytest.raises(InputError, match="--columns"):
        load(text)
    rows = [line.split(",") for line in text.splitlines()]
    assert table(text, columns=tuple("wxyz"[: len(rows[0])]))[1:] == rows


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\na,b,c\nb,c,a\n",
        "a,b,y\na,b,p\nb,a,q\n",
        "1,2,3\n1,2,3\n2,1,3\n",
        "1990,2000,trend\n12,14,up\n15,11,down\n",
        "word,voiced\nbad,voiced\npat,voiceless\n",
    ],
)
def test_an_honest_header_is_accepted(text: str) -> None:
    assert table(text) == [line.split(",") for line in text.splitlines()]


def test_a_doubtful_header_is_settled_by_the_option_or_the_memory() -> None:
    text = "noun,animate\ndog,animate\n"
    with pytest.raises(InputError, match="--header"):
        load(text)
    assert table(text, header=True) == table(text, ["Animate"])
    with pytest.raises(InputError, match=r"none of the memory's columns.*--columns"):
        load("walk,ed\n", ["verb", "suffix"])


@pytest.mark.parametrize("title", ["German nouns", "German nouns,,"])
def test_a_title_is_noticed(title: str) -> None:
    with pytest.raises(InputError, match="--skip-lines"):
        load(f"{title}\n{CLEAN}")
    assert table(f"{title}\n{CLEAN}", skip_lines=1) == NOUNS


def test_a_query_may_have_one_column() -> None:
    assert table("word form\nice cream\n", ["word form"]) == [["word form"], ["ice cream"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_never_guessed(encoding: str) -> None:
    line = 2 if encoding == "cp1252" else 1
    with pytest.raises(InputError, match=f"Line {line} is not utf-8.*--encoding"):
        load(CLEAN.encode(encoding))
    assert table(CLEAN.encode(encoding), encoding=encoding) == NOUNS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "empty"),
        ("word,Word\na,b\n", {}, "'Word' is used twice"),
        ("a,b;c\n1,2;3\n", {}, "--delimiter"),
        (gzip.compress(CLEAN.encode())[:-5], {}, "cut short"),
        (b"\x1f\x8bnot gzip", {}, "damaged"),
        ("word,class\n".encode("utf-16-le"), {}, "--encoding"),
        (CLEAN, {"encoding": "rot13"}, "Unknown --encoding"),
        (CLEAN, {"encoding": "punycode"}, "Unknown --encoding"),
        (CLEAN, {"format": "cvs"}, "Did you mean 'csv'"),
        (CLEAN, {"sheet": "nouns"}, "--sheet does not apply"),
        (CLEAN, {"columns": ("word", "gender", "plural")}, "Leave out --columns"),
    ],
)
def test_a_fault_of_the_file_names_its_cause(content: bytes, options: dict, message: str) -> None:
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_a_path_must_be_a_file(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="directory"):
        load(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "nouns.csv")


def test_the_limits_are_kept() -> None:
    with pytest.raises(LimitError, match="Line 4 is longer"):
        load(CLEAN + "x" * (limits.LINE_BYTES + 1) + "\n")
    with pytest.raises(LimitError, match="columns"):
        load(",".join(f"c{number}" for number in range(limits.COLUMNS + 1)))


def test_formats_are_told_by_suffix() -> None:
    names = ["a.CSV", "a.tsv.gz", "a.events.tsv.gz", "a.c4.5", "a.txt", "a.gz"]
    assert list(map(format_of, names)) == ["csv", "tsv", "events", "c4.5", None, None]


def test_progress_ends_at_one() -> None:
    with read(io.BytesIO(SAVED["gzip"]), ReadOptions("csv")) as reading:
        list(reading.batches)
        assert reading.fraction() == 1


def test_only_what_is_needed_is_imported() -> None:
    script = """if True:
        import io, sys
        from exemplar_store.formats import from_dicts, read
        from_dicts([{"word": "Wug"}])
        assert "pyarrow" not in sys.modules
        with read(io.BytesIO(b"word,class\\n" + b"a,b\\n" * 20_000)) as reading:
            list(reading.batches)
        assert "pyarrow.csv" in sys.modules
        assert not {"pandas", "pyarrow.compute", "openpyxl"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
