"""Slips in options and arguments, which must not pass for something else."""

import io
from pathlib import Path

import numpy as np
import pytest

from exemplar_store import ConflictError, InputError

NOUNS = "word,gender,end,n,plural\nHaus,N,s,3,er\nFrau,F,u,2,en\nTag,,g,1,e\n"
ROWS = [{"f": "x", "o": "1"}, {"f": "y", "o": "2"}]


@pytest.fixture
def nouns(exemplar, store):
    Path("nouns.csv").write_text(NOUNS)
    return store.ingest("nouns", "nouns.csv", label="word", frequency="n")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("forget nouns --label Haus --label Frau", "--label takes one value"),
        ("ingest new nouns.csv --label word --label=end", "--label takes one value"),
        ("ingest new nouns.csv --outcome=", "'outcome' is empty"),
        ("ingest new nouns.csv --derive word:suffix=2 --derive word:suffix=3", "both make"),
        ("ingest nouns other.csv --skip-bad-rows nouns.csv", "would overwrite nouns.csv"),
        ("evaluate nouns --ignore gender", "features=.-COL"),
        ("export nouns --output nouns.json", ".jsonl"),
    ],
)
def test_a_slip_on_the_command_line_changes_nothing(exemplar, store, nouns, command, cause):
    ran = exemplar(*command.split())
    assert ran.status
    assert cause in ran.err
    assert (store.names(), nouns.revision) == (["nouns"], 1)
    assert Path("nouns.csv").read_text() == NOUNS


@pytest.mark.parametrize(
    "options",
    [
        {"label": 0},
        {"label": ["f"]},
        {"missing": -99},
        {"missing": {"f": "x"}},
        {"inflect": ("f", "o")},
        {"segments": "f:spaces"},
        {"skip_lines": "1"},
        {"sync": "no"},
        {"batch_key": 1},
        {"on_commit": 1},
    ],
)
def test_an_option_of_the_wrong_type_is_named(store, options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}` must be"):
        store.ingest("new", ROWS, **options)
    assert list(store) == []


def test_a_dict_of_columns_is_not_taken_for_one_row_of_sets(store):
    columns = {"f": ["x", "y"], "o": ["1", "2"]}
    with pytest.raises(InputError, match="A dict is one row"):
        store.ingest("new", columns)
    assert store.ingest("new", [columns]).add(columns).exemplars == 2


def test_a_revision_may_come_from_numpy_but_is_no_flag(nouns):
    nouns.forget(label="Tag")
    assert nouns.info(as_of=np.int64(1)).exemplars == 3
    assert nouns.evaluate(as_of=np.int64(1)).n == 3
    with pytest.raises(InputError, match="whole number"):
        nouns.forget(revision=True)
    with pytest.raises(InputError, match="True or False"):
        nouns.forget(purge="no")
    assert nouns.forget(revision=np.int64(1)).forgotten == 2


def test_the_missing_token_of_a_test_file_is_an_empty_cell(exemplar, nouns):
    Path("r.csv").write_text('"","gender","end","plural"\n"1",NA,"s","er"\n')
    Path("plain.csv").write_text("gender,end,plural\n,s,er\n")
    command = ("classify", "nouns", "--format", "json", "--input")
    assert (
        exemplar(*command, "r.csv", "--missing", "NA").json == exemplar(*command, "plain.csv").json
    )
    assert nouns.evaluate(test="r.csv", missing="NA").n == 1
    (scored,) = nouns.score("r.csv", "ndl", missing="NA")
    assert scored["score"] == next(iter(nouns.score("plain.csv", "ndl")))["score"]
    with pytest.raises(ConflictError, match="other roles"):
        nouns.classify("plain.csv", outcome="gender")


@pytest.mark.parametrize("cells", [5, 10_000])
@pytest.mark.parametrize(
    ("counts", "kept"), [((4, None, 5), ["4", "5"]), ((None, 4, None), ["1", "1"])]
)
def test_occasional_frequencies_do_not_depend_on_batches(nouns, monkeypatch, cells, counts, kept):
    monkeypatch.setattr("exemplar_store.formats.records._BATCH_CELLS", cells)
    row = {"word": "Wug", "gender": "M", "end": "g", "plural": "e"}
    rows = [row | ({"n": n} if n else {}) for n in counts]
    assert nouns.add(rows, skip_bad_rows="bad.csv").bad_rows == 1
    assert [row["n"] for row in nouns.rows()][3:] == kept
    assert "\n2," in Path("bad.csv").read_text()


def test_a_sync_says_what_a_narrower_file_erases(nouns, caplog):
    nouns.add("nouns.csv", sync=True)
    assert not caplog.messages
    nouns.add(io.BytesIO(b"gender,end,plural\nN,s,er\n"), sync=True, dry_run=True)
    assert "'word', so --sync erases" in caplog.text
    assert "'n', so --sync sets all frequencies to 1" in caplog.text


def test_alter_reads_decimals_in_the_newly_numeric_column_only(exemplar, store):
    memory = store.ingest("m", [{"a": "1.234", "b": "1,234", "o": "x"}], numeric="a")
    assert "--decimal" in exemplar("alter", "m", "--numeric", "b").err
    assert exemplar("alter", "m", "--numeric", "b", "--decimal", "comma").status == 0
    assert list(memory.rows()) == [{"a": "1.234", "b": "1.234", "o": "x"}]
