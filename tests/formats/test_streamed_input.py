import gzip
import io
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from typing import Any
from unittest.mock import patch

import pytest
from formats_support import Trickle, cells, load
from hypothesis import given, settings
from hypothesis import strategies as st

from exemplar_store.core.errors import InputError
from exemplar_store.formats import FORMATS, ReadOptions, grid, read
from exemplar_store.formats.quoting import syntax_of

seeded = settings(derandomize=True, deadline=None, database=None)

CELLS = [
    "a",
    "ä",
    "",
    " b",
    '"',
    '"a',
    '"a"',
    '""',
    '"a,b"',
    '"a\nb"',
    '"a""b"',
    'a"',
    "\0",
    "\ufeff",
]
ROWS = st.lists(st.sampled_from(CELLS), min_size=2, max_size=2) | st.lists(
    st.sampled_from(CELLS), max_size=3
)


def outcome(source: Any, **options: Any) -> object:
    try:
        batch = load(source, **options)
    except InputError as error:
        return str(error)
    return list(batch.columns), cells(batch), batch.lines.tolist(), sorted(batch.rejected)


@settings(seeded, max_examples=500)
@given(
    st.sampled_from(["word,class", '"word","class"']),
    st.lists(ROWS, max_size=6),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([bytes, gzip.compress]),
    st.sets(st.integers(0, 80)),
)
def test_the_rows_depend_neither_on_the_cuts_nor_on_the_parser(
    header: str, rows: list[list[str]], end: str, pack: Any, cuts: set[int]
) -> None:
    data = pack(end.join([header, *map(",".join, rows)]).encode())
    pieces = [data[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]
    expected = outcome(data)
    assert outcome(Trickle(pieces)) == expected
    with patch.object(grid, "ARROW_FROM", 0):
        assert outcome(data) == expected
        assert outcome(Trickle(pieces)) == expected


SCRAPS = [
    *(bytes([byte]) for byte in b"\n\n\r,,;\t \"'\\{}[]():01a=?%#_.\0\xff"),
    b"\x1f\x8b",
    b"\xef\xbb\xbf",
    b'{"a":',
    b'"\\ud800"',
    b"cues\toutcomes\n",
    b"@attribute a {x,y}\n",
    b"@attribute b real\n@data\n",
]


@pytest.mark.parametrize("format", [None, *FORMATS])
@settings(seeded, max_examples=60)
@given(st.lists(st.sampled_from(SCRAPS), max_size=25).map(b"".join))
def test_any_bytes_give_rows_or_a_message(format: str | None, data: bytes) -> None:
    width = 2 if format in ("compact", "sparse", "binary") else None
    pieces = Trickle(bytes([byte]) for byte in data)
    assert outcome(data, format=format, width=width) == outcome(pieces, format=format, width=width)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("format", "header", "line", "row"),
    [
        ("csv", "word,class\n", "a,b\n", ["a", "b"]),
        ("csv", "word,class\r", "a,b\r", ["a", "b"]),
        ("csv", "word\n", '"ta:k\n', ['"ta:k']),
        (None, "", '{"word": "a"}\n', ["a"]),
        ("c4.5", "", "a,b\n", ["a", "b"]),
        ("events", "cues\toutcomes\n", "a_b\tc\n", ["a_b", "c"]),
    ],
)
def test_a_pipe_yields_each_line_as_it_arrives(
    format: str | None, header: str, line: str, row: list[str], zipped: bool
) -> None:
    def rows() -> Iterator[list[list[str]]]:
        with read(source, ReadOptions(format)) as reading:
            yield from map(cells, reading.batches)

    packer = zlib.compressobj(wbits=31)
    out, into = os.pipe()
    with os.fdopen(out, "rb") as source, ThreadPoolExecutor(1) as pool:
        batches = rows()
        with os.fdopen(into, "wb", buffering=0) as pipe:
            for data in (text.encode() for text in (header + line, line, line)):
                pipe.write(
                    packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if zipped else data
                )
                assert pool.submit(next, batches).result(timeout=30) == [row]


def test_an_endless_iterable_is_read_in_batches() -> None:
    row = dict.fromkeys(map(str, range(1000)), "x")
    with read(row for _ in count()) as reading:
        first, second = next(reading.batches), next(reading.batches)
    assert second.lines[0] == len(first) + 1


def test_a_row_is_given_up_once_it_has_opened_more_cells_than_a_row_has() -> None:
    following = iter(['a","b'] * 100)
    assert syntax_of(",", None).record('a","b', following, most=2) is None
    assert len(list(following)) == 97
    assert cells(load('"word","class"\n"a\nb","c\n,""d"\n')) == [["a\nb", 'c\n,"d']]


def test_a_gzip_file_that_grew_line_by_line_is_one_batch() -> None:
    lines = [b"word,class\n", *(b"w%d,x\n" % number for number in range(2_000))]
    with read(io.BytesIO(b"".join(map(gzip.compress, lines)))) as reading:
        assert list(map(len, reading.batches)) == [2_000]
