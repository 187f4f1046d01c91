"""The three tidy tables, and explanations in a terminal."""

import csv
import subprocess
import sys
from collections import Counter

import pytest
from aml_support import ROLES, generated, item_of, spelled_out

from exemplar_store.core.errors import InputError
from exemplar_store.queries.analogies import write_tables

NAMES = ("distributions", "analogical_sets", "gangs")


def read(folder):
    texts = ((folder / f"{name}.csv").read_text(encoding="utf-8") for name in NAMES)
    return [list(csv.DictReader(text.splitlines())) for text in texts]


def test_the_tables_agree_with_each_other_and_the_predictions(store, exemplar, tmp_path):
    memory = store.ingest("m", generated(1, 40, 4, ("a", "b,c", '"', "")), **ROLES)
    ran = exemplar(
        "evaluate", "m", "--model", "aml", "--analogies", "out", "--predictions", "p.jsonl"
    )
    assert ran.status == 0
    assert "explanation" not in (tmp_path / "p.jsonl").read_text()
    expected = {
        (str(item), outcome): score
        for item, prediction in enumerate(memory.evaluate("aml").predictions, 1)
        for outcome, score in prediction.scores.items()
    }
    for table in read(tmp_path / "out"):
        pointers, shares = Counter(), Counter()
        for row in table:
            pointers[row["item"], row["outcome"]] += int(row["pointers"])
            shares[row["item"]] += float(row.get("share") or row["probability"])
        assert pointers == expected
        assert list(shares.values()) == pytest.approx([1] * 40)
    _, members, gangs = read(tmp_path / "out")
    sizes = Counter()
    for row in members:
        sizes[row["item"], row["gang"], row["outcome"]] += int(row["frequency"])
    assert sizes == {(row["item"], row["gang"], row["outcome"]): int(row["size"]) for row in gangs}


def test_the_verdict_is_correct_tie_or_incorrect(store, tmp_path):
    memory = store.ingest("m", spelled_out("ab x", "ba y", "cc z"))
    items = [*spelled_out("ab x", "aa y", "aa z"), item_of("ab") | {"class": ""}]
    write_tables(memory.classify(items, "aml", explain=True), tmp_path)
    for table in read(tmp_path):
        verdicts = {row["item"]: row["verdict"] for row in table}
        assert verdicts == {"1": "correct", "2": "tie", "3": "incorrect", "4": ""}


def test_an_empty_analogical_set_is_incorrect_whatever_the_fallback(store, tmp_path):
    memory = store.ingest("m", spelled_out("a x", "a x"))
    write_tables(memory.evaluate("aml:given=exclude", explain=True).predictions, tmp_path)
    distributions, members, gangs = read(tmp_path)
    assert {(r["verdict"], r["fallback"], r["pointers"]) for r in distributions} == {
        ("incorrect", "true", "0")
    }
    assert members == gangs == []


def test_classify_writes_the_tables_too(store, exemplar, tmp_path):
    store.ingest("m", spelled_out("310 e", "210 r", "032 r", "212 r", "311 r"))
    ran = exemplar("classify", "m", "f0=3", "f1=1", "f2=2", "--model", "aml", "--analogies", "a/b")
    assert "Gangs" not in ran.out
    assert [(r["context"], r["outcome"], r["pointers"]) for r in read(tmp_path / "a/b")[2]] == [
        ("3 1 *", "e", "4"),
        ("3 1 *", "r", "4"),
        ("* 1 2", "r", "3"),
        ("* * 2", "r", "2"),
    ]


@pytest.mark.parametrize(
    ("model", "options", "remedy"),
    [
        ("ndl", {"explain": True}, "--model aml"),
        ("aml", {}, "explain=True"),
        ("aml", {"explain": True, "top": 1}, "--top all"),
    ],
)
def test_tables_that_would_be_incomplete_are_refused(store, tmp_path, model, options, remedy):
    result = store.ingest("m", spelled_out("a x", "b y")).evaluate(model, **options)
    with pytest.raises(InputError, match=remedy):
        write_tables(result.predictions, tmp_path)
    assert not list(tmp_path.glob("*.csv*"))


def test_wide_gangs_are_shown_by_their_differences(store, exemplar):
    store.ingest("m", spelled_out("a" * 68 + "b x", "b" * 30 + "a" * 39 + " y"))
    item = [f"{name}={value}" for name, value in item_of("a" * 69).items()]
    shown = exemplar("classify", "m", *item, "--model", "aml", "--explain").out
    gangs = shown.partition("Gangs")[2].partition("Revision")[0]
    assert "  f68  " in gangs
    assert "f9, f10, f11 +18" in gangs
    assert max(map(len, gangs.splitlines())) <= 80


def test_one_item_loads_no_compiler(store, tmp_path):
    store.ingest("m", generated(1, 200, 12), **ROLES)
    program = (
        "import sys, exemplar_store\n"
        "with exemplar_store.open(sys.argv[1]) as store:\n"
        "    store['m'].classify({'f0': 'a', 'f1': 'b'}, 'aml', explain=True)\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "exemplars.db"], check=True)
