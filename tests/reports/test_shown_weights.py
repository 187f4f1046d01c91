import base64
import re
import sys
from itertools import product

import numpy as np
import pytest

from exemplar_store.core.errors import InputError

ROWS = [
    {"a": a, "b": b, "n": n, "y": y}
    for a, b, n, y in ["ps3x", "pt1y", "qs2y", "qt5y", "ps1y", "rs2x", "rt1x", "qs1x", "pt2x"]
]


@pytest.fixture
def memory(store):
    return store.ingest("m", ROWS, frequency="n")


def test_the_matrices_are_the_counts_and_solve_the_equations(memory):
    model = "ndl:features=a*b"
    m, n, c, o, w = (memory.weights(model, matrix=name) for name in "MNCOW")

    def count(*cues):
        pairs = [part.split("=") for cue in cues for part in cue.split(":")]
        return sum(int(row["n"]) for row in ROWS if all(row[key] == v for key, v in pairs))

    for cue, other in product(w.cues, repeat=2):
        assert m[cue, other] == count(cue, other)
        assert c[cue, other] == pytest.approx(count(cue, other) / count(cue))
    assert n["a=p", "x"] == count("a=p", "y=x") == 5
    assert m.values @ w.values == pytest.approx(n.values)
    assert c.values @ w.values == pytest.approx(o.values)


def test_m_is_what_export_counts(memory, exemplar):
    shown = exemplar("weights", "m", "--matrix", "m", "--format", "csv").out.splitlines()
    exported = exemplar("export", "m", "--counts", "cue-cue").out.splitlines()
    assert [line for line in shown if not line.endswith(",0")] == exported


def test_methods_stand_side_by_side(memory, exemplar):
    models = ["ib1:weighting=ig", "ib1:weighting=chi2"]
    ig, chi2 = map(memory.weights, models)
    both = ig.beside(chi2)
    assert both.to_frame().set_index(["feature", "model"])["weight"]["b", models[1]] == chi2["b"]
    assert sorted(both.figure().series[0].y) == pytest.approx(sorted(ig.values / ig.values.sum()))
    ran = exemplar("weights", "m", "--model", models[0], "--model", models[1], "--format", "json")
    assert ran.json == both.to_dict()


def test_ndl_against_log_odds_leaves_out_the_reference_levels(memory):
    ndl, logistic = memory.weights("ndl"), memory.weights("logistic:features=b")
    both = ndl.beside(logistic)
    (cue,) = both.cues
    assert logistic[cue, "x"] != 0
    for series in both.figure().series:
        assert (series.x, series.y) == ([ndl[cue, series.panel]], [logistic[cue, series.panel]])


def test_one_features_cues(memory):
    every = memory.weights("ndl:features=a*b")
    some = every.of("B")
    assert some.cues == [cue for cue in every.cues if "b=" in cue]
    assert some["b=t", "y"] == every["b=t", "y"]
    assert some.figure("ranked_weights").series[0].y == sorted(some.values[:, 0])
    with pytest.raises(InputError, match="Choose from: a, b"):
        every.of("gender")


def test_trajectories_have_a_frame_and_a_figure(memory):
    traced = memory.trace([("a=p", "x"), ("b=s", "y")])
    assert list(traced.to_frame().itertuples(index=False)) == list(traced.rows())
    assert np.array_equal(traced.figure().series[1].y, traced["b=s", "y"])


def test_predictions_have_a_frame_and_a_notebook_table(memory):
    predictions = memory.classify(ROWS * 3, "aml")
    frame = predictions.to_frame()
    assert frame["predicted"].tolist() == predictions.predicted
    assert frame["score:x"].tolist() == [each.scores.get("x", 0) for each in predictions]
    assert "the first 20 of 27" in predictions._repr_html_()


def test_a_notebook_shows_the_table_with_or_without_matplotlib(memory, monkeypatch):
    assert "<img" in memory.weights()._repr_html_()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    shown = memory.weights()._repr_html_()
    assert "<table>" in shown
    assert "<img" not in shown


def test_the_report_stands_alone_and_holds_no_secret(store, exemplar, tmp_path, monkeypatch):
    model = store.ingest("m", [{"<script>": "a", "y": "b"}]).weights().model
    typed = ["exemplar", "weights", "m", "--db=postgresql://me:secret@localhost/db?password=secret"]
    monkeypatch.setattr(sys, "argv", typed)
    ran = exemplar("weights", "m", "--report", "out/r.html", "--figures", "out", "--tables", "out")
    assert ran.status == 0
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["r.html", "weights.csv", "weights.png", "weights.tex"]
    page = (tmp_path / "out/r.html").read_text(encoding="utf-8")
    assert model.replace("<script>", "&lt;script&gt;") in page
    assert "exemplar weights m --db=postgresql://..." in page
    assert not re.search("secret|<script|href=|url\\(", page)
    (source,) = re.findall('src="(.*?)"', page)
    assert b"<svg" in base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--report r.pdf", "ends in .html"),
        ("--report file/r.html", "file is not a folder"),
        ("--tables file", "file is not a folder"),
        ("--figure-format svg", "is for --figures"),
        ("--figures f --figure-format jpg", "png, svg or pdf"),
        ("--model ndl --model rw --output w.npz", "one model's weights"),
        ("--matrix M --save", "Choose one of"),
    ],
)
def test_bad_options_are_refused_before_the_memory_is_read(exemplar, tmp_path, options, message):
    (tmp_path / "file").touch()
    ran = exemplar("weights", "absent", *options.split())
    assert (ran.status, message in ran.err) == (1, True), ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_tables_never_replace_an_input(exemplar):
    ran = exemplar("compare", "absent", "--test", "items.csv", "--tables", ".")
    assert "could take the place of items.csv" in ran.err


def test_a_missing_extra_is_named_before_the_memory_is_read(exemplar, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "'figures' extra" in exemplar("weights", "absent", "--report", "r.html").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model ib1 --model ndl", "of one kind"),
        ("--model ib1 --model ib1:k=1", "each only once"),
        ("--model ib1 --feature a", "chooses among cues"),
        ("--model rw --matrix M", "equations of ndl"),
        ("--matrix MN", "Unknown matrix"),
    ],
)
def test_weights_that_do_not_exist_are_refused(memory, exemplar, options, message):
    assert message in exemplar("weights", "m", *options.split()).err
