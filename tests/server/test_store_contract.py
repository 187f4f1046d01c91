"""What a store does, whatever is behind it: each case must come out as it does on SQLite."""

import dataclasses
import datetime
import gzip
import io
import logging
import os
import re
import sqlite3
import threading
from contextlib import ExitStack, closing
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from server_support import in_thread

import exemplar_store
from exemplar_store import ConflictError, ExemplarError, InputError, ModelError, NoMemoryError
from exemplar_store.queries.predictions import Predictions
from exemplar_store.queries.scoring import Scored

LINES = Path(exemplar_store.example("german_plural.csv")).read_bytes().splitlines(keepends=True)
WUG = {"word": "Wug", "gender": "F", "coda_last": "ŋ", "nucleus_last": "unheard"}
PAIRS = [{"a": "x", "b": "p"}, {"a": "y", "b": "q"}]


@pytest.fixture(scope="module", params=["postgresql", "http"])
def locations(request, new_database):
    with ExitStack() as stack:
        reference, other = (
            stack.enter_context(new_database(kind))
            for kind in ("sqlite", request.param.replace("http", "sqlite"))
        )
        if request.param == "http":
            other = stack.enter_context(in_thread(other)).url
        yield reference, other


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "train.csv").write_bytes(b"".join(LINES[:121]))
    (folder / "test.csv.gz").write_bytes(gzip.compress(b"".join([LINES[0], *LINES[200:220]])))
    (folder / "bad.csv").write_text("a,b\nx,p\ny\nz,q\n")
    (folder / "folds.csv").write_text(
        "row,fold\n" + "".join(f"{row},{row % 3}\n" for row in range(1, 121))
    )
    rated = "".join(
        f"{gender},{plural},{len(plural) + ord(gender) % 3}\n"
        for gender in "FMN"
        for plural in ("en", "e")
    )
    (folder / "ratings.csv").write_text(f"gender,plural,rating\n{rated}")
    return folder


@pytest.fixture(scope="module")
def stores(locations, files):
    with ExitStack() as stack:
        opened = [stack.enter_context(exemplar_store.open(place)) for place in locations]
        for store in opened:
            store.ingest("plurals", files / "train.csv", label="word").add(WUG | {"plural": "s"})
        yield opened


def plain(value):
    """A result with its type, less what depends on the time."""
    if isinstance(value, Predictions):
        facts = (value.outcomes, value.score_kind, value.lists_all_outcomes, value.has_forms)
        return repr(value), value.predicted, list(value), value[1:3], list(value.records()), facts
    if isinstance(value, Scored):
        return value.revision, value.model, value.columns, value.names, len(value), list(value)
    if dataclasses.is_dataclass(value):
        names = {field.name for field in dataclasses.fields(value)} - {"seconds", "time"}
        return type(value), {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return type(value), list(map(plain, value))
    return (value.dtype, value.tolist()) if isinstance(value, np.ndarray) else value


@pytest.fixture
def alike(stores, caplog, request, files, monkeypatch):
    """Run a function on a memory in each store. Give its result or its error, and its notices."""
    monkeypatch.chdir(files)

    def run(function, name=f"new/{request.node.name}"):
        seen = []
        for store in stores:
            caplog.clear()
            try:
                result = function(store.memory(name))
                shown = plain(result)
            except ExemplarError as error:
                result, shown = error, (type(error), str(error))
            notices = [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
            seen.append((shown, {notice for notice in notices if "Compiling" not in notice}))
        assert seen[1] == seen[0]
        run.notices = seen[1][1]
        return result

    return run


def contents(memory):
    info = memory.info()
    return list(memory.rows(derived=True)), info.columns, info.rules, memory.check()


QUESTIONS = {
    "one item": lambda m: m.classify(WUG),
    "explained": lambda m: [m.classify(WUG, model, explain=True) for model in ("ib1", "aml")],
    "ndl": lambda m: m.classify([WUG, {}], "ndl", top=2, as_of=1, engine="snapshot"),
    "no items": lambda m: m.classify([]),
    "file": lambda m: m.classify("test.csv.gz", "aml", top="all"),
    "open file": lambda m: m.classify(io.BytesIO(Path("test.csv.gz").read_bytes())),
    "unnamed columns": lambda m: m.classify(
        io.BytesIO(b"a b c d e f F en"), input_format="columns"
    ),
    "frame": lambda m: m.classify(pandas.read_csv("test.csv.gz", na_filter=False)),
    "generator": lambda m: m.classify(dict(WUG, gender=gender) for gender in "FMN"),
    "stream": lambda m: list(m.classify_stream("test.csv.gz", "ib1:k=3")),
    "score": lambda m: m.score("test.csv.gz", "aml"),
    "evaluate": lambda m: m.evaluate("aml", likelihood=True),
    "folds": lambda m: m.evaluate(folds=np.int64(3), seed=1, where={"gender": "F"}, as_of=1),
    "test file": lambda m: m.evaluate(test=Path("test.csv.gz"), explain=True, merge={"Ue": "e"}),
    "test frame": lambda m: m.evaluate(test=polars.read_csv("test.csv.gz"), predictions=False),
    "fold file": lambda m: m.evaluate(fold_file="folds.csv", as_of=1),
    "compare": lambda m: m.compare({"MBL": "ib1", "AM": "aml"}, holdout=0.25),
    "wug": lambda m: m.wug("ratings.csv", ["ib1", "aml"]),
    "curve": lambda m: m.curve("ib1", sizes=range(20, 61, 20), repeats=2),
    "tune": lambda m: m.tune("ib1", {"k": (1, 3)}, holdout=20, inner="loo"),
    "importance": lambda m: m.importance("ib1:features=gender+coda_last", folds=2),
    "weights": lambda m: [m.weights(), m.weights("ndl", as_of=1), m.weights("ndl", matrix="N")],
    "saved weights": lambda m: m.weights("rw", save=True),
    "trace": lambda m: m.trace([("gender=F", "en"), "gender=M,e"]),
    "info": lambda m: [m.info(), m.info(as_of=1), len(m), m.revision],
    "log": lambda m: dataclasses.replace(m.log()[0], source=None),
    "rows": lambda m: list(m.rows(as_of=1)),
    "dry run": lambda m: m.forget({"gender": "N"}, dry_run=True),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_same_answer(alike, question):
    assert not isinstance(alike(QUESTIONS[question], "plurals"), Exception)


@pytest.mark.parametrize(
    ("kind", "slip"),
    [
        (ModelError, lambda m: m.classify(WUG, "ib7")),
        (ModelError, lambda m: m.weights("aml")),
        (InputError, lambda m: m.classify({"gendre": "F"})),
        (InputError, lambda m: m.classify([WUG, "Wug"])),
        (InputError, lambda m: m.classify(7)),
        (InputError, lambda m: m.classify("absent.csv")),
        (InputError, lambda m: m.classify("bad.csv")),
        (InputError, lambda m: m.classify(WUG, as_of=9)),
        (InputError, lambda m: m.classify(WUG, top=0)),
        (InputError, lambda m: m.evaluate(folds=3, in_sample=True)),
        (InputError, lambda m: m.forget()),
        (InputError, lambda m: m.add("absent.csv")),
        (InputError, lambda m: m.add([WUG | {"plural": "s"}, WUG])),
        (InputError, lambda m: m.export(io.BytesIO(), "sav")),
        (ConflictError, lambda m: m.add([WUG | {"plural": "s"}], label="gender")),
    ],
)
def test_the_same_refusal(alike, kind, slip):
    assert type(alike(slip, "plurals")) is kind


def test_an_absent_memory(alike, stores):
    assert isinstance(alike(len, "plural"), NoMemoryError)
    assert all("plurals" in store and "plural" not in store for store in stores)


def test_notices(alike):
    alike(lambda m: m.add("train.csv"))
    assert "probably a label" in alike.notices.pop()
    alike(lambda m: m.score([{"gender": "F", "plural": "s"}]))
    assert "The feature 'word' is missing in every item." in alike.notices


ODD = [
    {"a": 1.0, "b": 10**30, "c": True, "d": datetime.date(2020, 1, 2), "e": {"y", "x"}, "f": "p"},
    {"a": np.float32(0.1), "b": float("inf"), "c": None, "d": float("nan"), "e": [1], "f": " é"},
]
SOURCES = {
    "gzip": lambda m: m.add("test.csv.gz", derive="word:suffix=2", missing=["-"], outcome="gender"),
    "dicts": lambda m: m.add(ODD),
    "many dicts": lambda m: m.add(ODD * 60, sets={"e": ";"}),
    "iterator": lambda m: m.add(iter(ODD)),
    "pandas": lambda m: m.add(pandas.DataFrame(ODD).set_index("f"), outcome="a"),
    "polars": lambda m: m.add(
        polars.DataFrame({"a": [["x", "y"], []], "b": [1.5, None], "c": "p"})
    ),
    "open file": lambda m: m.add(io.BytesIO(b"".join(LINES[:9])), label="word"),
    "keyed file": lambda m: m.add(io.BytesIO(b"x;p\n"), columns=["a", "b"], batch_key="Schlüssel"),
    "events": lambda m: m.add(io.BytesIO(b"cues\toutcomes\na_b\tx\n"), input_format="events"),
    "window": lambda m: m.add([{"in": "a b", "out": "A B"}], window="in:out=1"),
}


@pytest.mark.parametrize("source", SOURCES)
def test_the_same_memory_from_each_kind_of_source(alike, source):
    assert alike(lambda m: [SOURCES[source](m).added, contents(m)])[0] > 0


def test_a_parquet_file_through_a_pipe(alike):
    polars.DataFrame(PAIRS).write_parquet(file := io.BytesIO())
    for call in (lambda m: m.add, lambda m: m.classify):
        alike(lambda m: call(m)(io.BytesIO(file.getvalue()), input_format="parquet"))  # noqa: B023
    assert alike(lambda m: list(m.rows())) == PAIRS


def test_a_file_that_comes_again(alike, tmp_path):
    path = tmp_path / "growing.csv"
    path.write_text("word,a,b\nv,x,p\n")
    assert alike(lambda m: m.add(path, label="word")).added == 1
    assert alike(lambda m: m.add(path)).already_held == 1
    path.write_text("word,a,b\nv,x,p\nw,y,q\n")
    assert alike(lambda m: m.add(path)).added == 1
    path.write_text("word,a,b\nv,x,q\nw,y,q\n")
    assert isinstance(alike(lambda m: m.add(path)), ConflictError)
    assert alike(lambda m: m.add(path, sync=True, dry_run=True)).rows[0]["word"] == "v"
    assert alike(lambda m: m.add(path, sync=True)).corrected == 1
    assert alike(lambda m: [Path(revision.source).name for revision in m.log()]) == [path.name] * 3
    assert alike(lambda m: m.add(path, again=True)).exemplars == 4


def test_a_key_stands_for_one_batch(alike):
    assert alike(lambda m: m.add(PAIRS, batch_key="k")).added == 2
    assert alike(lambda m: m.add(PAIRS, batch_key="k")).already_held == 2
    assert isinstance(alike(lambda m: m.add(PAIRS[:1], batch_key="k")), ConflictError)


@pytest.mark.parametrize("how", [{}, {"stream": "s"}])
def test_bad_rows(alike, tmp_path, how):
    report = tmp_path / "report.csv"
    receipt, text = alike(
        lambda m: (m.add("bad.csv", skip_bad_rows=report, **how), report.read_text())
    )
    assert (receipt.added, receipt.bad_rows) == (2, 1)
    assert text.splitlines()[1].startswith("3,")


def test_a_bad_row_stores_nothing_of_a_file_and_the_start_of_a_stream(alike):
    assert "bad.csv, line 3" in str(alike(lambda m: m.add("bad.csv")))
    stopped = alike(lambda m: m.add(io.BytesIO(b"a,b\nx,p\ny\nz,q\n")))
    assert str(stopped).endswith("1 rows of the stream are committed.")
    assert alike(lambda m: list(m.rows())) == PAIRS[:1]


def test_a_stream_is_acknowledged_as_it_runs_and_resumes_by_name(alike):
    def broken(memory):
        heard = threading.Event()

        def rows():
            # SQLite's cursor may be read by this thread alone.
            with closing(sqlite3.connect(":memory:")) as connection:
                for a, b in connection.execute("VALUES ('x', 'p'), ('y', 'q')"):
                    yield {"a": a, "b": b}
                    assert heard.wait(20)
            raise KeyError

        with pytest.raises(KeyError) as stopped:
            memory.add(rows(), stream="feed", on_commit=lambda receipt: heard.set())
        return re.search(r"\d+ rows", stopped.value.__notes__[0])[0], list(memory.rows())

    assert alike(broken) == ("2 rows", PAIRS)
    # How many commits a stream takes depends on when its rows arrive.
    counts = attrgetter("already_held", "added", "exemplars")
    assert alike(lambda m: counts(m.add(iter(PAIRS * 2), stream="feed"))) == (2, 2, 4)
    assert isinstance(alike(lambda m: m.add(iter(PAIRS[::-1] * 2), stream="feed")), ConflictError)
    assert alike(lambda m: m.add(iter([])).added) == 0


def test_a_pipe_is_answered_line_by_line_from_the_newest_revision(alike):
    def converse(memory):
        memory.add(PAIRS)
        reading, writing = os.pipe()
        with io.FileIO(reading) as pipe, io.FileIO(writing, "w") as inlet:
            answers = memory.classify_stream(pipe, input_format="jsonl")
            inlet.write(b'{"a": "z"}\n')
            first = next(answers)
            memory.add({"a": "z", "b": "r"})
            inlet.write(b'{"a": "z"}\n')
            inlet.close()
            return [first, *filter(None, answers)]

    assert [(p.revision, p.predicted) for p in alike(converse)] == [(1, ["p"]), (2, ["r"])]


def test_editing(alike):
    alike(
        lambda m: m.add([{"word": n, "a": n % 2, "b": "p"} for n in range(6)], label="word").added
    )
    assert alike(lambda m: m.correct({"word": 1.0}, {"b": "q"})).corrected == 1
    assert alike(lambda m: m.forget({"a": np.int64(0)})).forgotten == 3
    assert alike(lambda m: m.alter(rename={"a": "odd"}, add="note", ignore=["note"])).revision == 4
    assert alike(lambda m: m.forget(label="3", purge=True)).purged > 1
    assert alike(lambda m: m.check(repair=True)) == []
    assert [row["b"] for row in alike(contents)[0]] == ["q", "p"]


@pytest.mark.parametrize("name", ["out.tsv", "out.arff.gz", "out.jsonl"])
def test_export(alike, tmp_path, name):
    def exported(memory):
        memory.export(tmp_path / name, as_of=1)
        content = (tmp_path / name).read_bytes()
        return gzip.decompress(content) if name.endswith(".gz") else content

    assert alike(exported, "plurals").count(b"\n") >= 120


@pytest.mark.parametrize("name", ["a/log", "..", "50%2F ?#&=ü", "x/stream"])
def test_any_name_is_created_listed_and_dropped(stores, name):
    for store in stores:
        for _ in range(2):
            assert store.create(name, ["word", "a", "b"], label="word").revision == 1
        with pytest.raises(ConflictError):
            store.create(name, ["a", "b"])
        assert (store[name].info().name, len(store[name])) == (name, 0)
        assert store.ingest(name, PAIRS).classify({"a": "y"}).predicted == "q"
        assert name in store.names()
        store.drop(name)
        with pytest.raises(NoMemoryError):
            store.drop(name)


@pytest.mark.parametrize(
    "command",
    [
        "classify plurals gender=F coda_last=n --model aml --explain",
        "classify plurals --input test.csv.gz --format csv",
        "classify plurals --input test.csv.gz --model aml --analogies {out} --format jsonl",
        "classify plurals gendre=F",
        "evaluate plurals --folds 3 --predictions {out}/p.csv",
        "score plurals --input test.csv.gz --format csv",
        "compare plurals --model ib1 --model aml --holdout 30",
        "wug plurals --input ratings.csv --format json",
        "curve plurals --sizes 20,40 --format csv",
        "weights plurals --model ndl --feature gender --format csv",
        "export plurals --counts cue-outcome",
        "check plurals",
        "forget plurals --where gender=N --dry-run",
        "ingest command train.csv --label word --format json",
    ],
)
def test_the_same_from_a_command(stores, locations, exemplar, files, tmp_path, command):
    seen, out = [], tmp_path / "out"
    out.mkdir()
    words = [files / w if (files / w).exists() else w for w in command.format(out=out).split()]
    for location in locations:
        ran = exemplar(*words, "--db", location)
        seen.append((ran, {path.name: path.read_bytes() for path in out.iterdir()}))
        for path in out.iterdir():
            path.unlink()
    assert seen[1] == seen[0]
    assert ran.status == ("gendre" in command)
    assert bool(seen[1][1]) == ("{out}" in command)
