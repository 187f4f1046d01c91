import csv
import io
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from exemplar_store.core.errors import InputError
from exemplar_store.reports.grid import Grid
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table

AWKWARD = ["<b>&amp;", "$a_b$ 5% #1", "\\input{x}~^", "[1]", "*", "---", "=1+1", "a\x1b[0m\nb"]
WORDS = Table("words", "Words & signs", ["word", "n"], [[word, -1.5] for word in AWKWARD])


def test_csv_has_bare_numbers_and_guards_formulas():
    table = Table("t", "T", ["a", "b"], [["-en", 1 / 3], [None, True], ["x,y", 12_345]])
    assert list(csv.reader(io.StringIO(table.to_csv()))) == [
        ["a", "b"],
        ['="-en"', str(1 / 3)],
        ["", "true"],
        ["x,y", "12345"],
    ]


def test_people_see_rounded_numbers():
    rows = [[12_345, 0.94812, -1e-9, None, False]]
    table = Table("t", "T", list("abcde"), rows, formats={"b": ".1%"})
    assert table.shown().rows == [["12,345", "94.8%", "0.000", "–", "no"]]


def test_a_spread_table_is_a_matrix_that_says_where_it_is_cut():
    rows = [[a, b, 10 * a + b] for a in range(5) for b in range(4) if (a, b) != (1, 0)]
    shown = Table("t", "T", ["a", "b", "n"], rows, spread=("b", "n")).shown(2, 3)
    assert [shown.header, *shown.rows] == [["a", "0", "1"], ["0", "0", "1"], ["1", "–", "11"]]
    assert shown.cut == "These are the first 2 of 5 rows and 3 of 5 columns."


def test_a_grid_is_the_same_table_as_its_rows():
    grid = Grid(["x", "y"], [("p",), ("q",), ("r",)], np.arange(6).reshape(2, 3) / 2)
    lazy = Table("t", "T", ["cue", "outcome", "w"], grid)
    plain = Table("t", "T", lazy.columns, list(grid), spread=("outcome", "w"))
    assert plain.rows[4] == grid[4] == grid[-2] == ("y", "q", 2)
    assert lazy.shown(1, 3) == plain.shown(1, 3)
    assert lazy.to_frame().equals(plain.to_frame())


def test_html_keeps_text_as_text():
    cells = re.findall(r'<td style="text-align:left">(.*?)</td>', WORDS.to_html())
    assert (cells[0], cells[-1]) == ("&lt;b&gt;&amp;amp;", r"a\x1b[0m\nb")


def test_latex_escapes_its_signs():
    lines = WORDS.to_latex().splitlines()
    assert r"\caption{Words \& signs.}" in lines
    assert r"\$a\_b\$ 5\% \#1 & $-$1.500 \\" in lines
    assert [line.split(" &")[0] for line in lines[11:14]] == ["{[}1]", "{*}", "-{}-{}-"]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="LaTeX is not installed"
)
def test_latex_typesets_the_text_as_it_was(tmp_path):
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(start + WORDS.to_latex() + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, check=True, input=b"")
    text = subprocess.check_output(["pdftotext", "-layout", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert [
        word for word in ("<b>&amp;", "5% #1", "\\input{x}", "[1]", "---") if word not in text
    ] == []


class Scores(NamedTuple):
    lambda_: float | None
    n: int


@dataclass(frozen=True)
class Found(Result):
    revision: int
    protocol: str
    scores: dict[str, Scores]

    def tables(self):
        return [Table("scores", "Scores", ["lambda", "n"], list(self.scores.values())), WORDS]


FOUND = Found(3, "leave-one-out", {"a_": Scores(0.5, 2), "b": Scores(None, 1)})


def test_a_result_goes_to_json_and_back():
    plain = json.loads(json.dumps(FOUND.to_dict()))
    assert plain["scores"]["a_"] == {"lambda": 0.5, "n": 2}
    assert Found.from_dict(plain) == FOUND


def test_tables_are_found_by_name():
    assert FOUND.to_frame()["n"].tolist() == [2, 1]
    assert FOUND.to_frame("words")["word"].tolist() == AWKWARD
    with pytest.raises(InputError, match="Did you mean 'words'"):
        FOUND.table("word")


def test_saved_tables_name_the_protocol_and_are_written_all_or_none(tmp_path):
    FOUND.save_tables(tmp_path / "good")
    assert "leave-one-out. Revision 3." in (tmp_path / "good/scores.tex").read_text()
    (tmp_path / "words.csv").write_bytes(b"SQLite format 3\0")
    with pytest.raises(InputError, match="is a database"):
        FOUND.save_tables(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["good", "words.csv"]


def test_nothing_heavy_is_imported_until_it_is_used():
    program = "import sys, exemplar_store.cli.weighing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"matplotlib", "pandas", "pydantic", "scipy"} & set(loaded)
