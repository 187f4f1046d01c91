"""The estimators against a stored memory, and in scikit-learn's own tools."""

import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from exemplar_store.estimators import AMLClassifier, IB1Classifier, NDLClassifier

KINDS = [IB1Classifier, AMLClassifier, NDLClassifier]
ESTIMATORS = [
    *(kind() for kind in KINDS),
    IB1Classifier(k=3, decay="inverse", frequency="type", options={"metric.x0": "mvdm"}),
    IB1Classifier(weighting="none", ties="random", seed=2),
    AMLClassifier(remember=0.6, nulls="exclude", seed=1),
    NDLClassifier(features="x0*x1+x2", background="yes"),
]
NAMES = ["x0", "x1", "x2"]
# Among them one letter in two spellings, a padded one, and three ways to be missing or not.
VALUES = ["\u00e4", "a\u0308", "e", " e ", "E", "NA", "", None]


def sample(size, seed=0, values=VALUES):
    draw = random.Random(seed)
    rows = [[draw.choice(values) for _ in NAMES] for _ in range(size)]
    return rows, [draw.choice("zyx") for _ in rows], [draw.randint(0, 3) for _ in rows]


def dicts(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


ITEMS = sample(60, 1, [*VALUES, "new"])[0]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_answers_are_those_of_a_memory(store, estimator):
    rows, y, weights = sample(50)
    fitted = clone(estimator).fit(rows, y, weights)
    stored = [row | {"n": n, "y": c} for row, c, n in zip(dicts(rows), y, weights, strict=True)]
    expected = store.ingest("m", stored, frequency="n").classify(dicts(ITEMS), fitted.model_)
    assert fitted.predict(ITEMS).tolist() == expected.predicted
    shares = [[p.probabilities.get(name, 0) for name in "xyz"] for p in expected]
    assert fitted.predict_proba(ITEMS) == pytest.approx(np.array(shares), abs=1e-12)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_partial_fit_equals_fit_at_every_step(estimator):
    rows, y, weights = sample(120, 3, [*VALUES, *"fgh"])
    weights[0], weights[40], growing, start = 1, 0, clone(estimator), 0
    for end in (1, 40, 41, 45, 120):
        growing.partial_fit(rows[start:end], y[start:end], sample_weight=weights[start:end])
        whole, start = clone(estimator).fit(rows[:end], y[:end], weights[:end]), end
        assert growing.predict(ITEMS).tolist() == whole.predict(ITEMS).tolist()
        assert growing.predict_proba(ITEMS) == pytest.approx(whole.predict_proba(ITEMS), abs=1e-9)
        if end == 45:
            growing = pickle.loads(pickle.dumps(growing))


def test_a_tie_goes_to_the_outcome_first_seen():
    for kind in KINDS:
        assert kind().fit([["a"], ["a"]], ["z", "b"]).predict([["a"]]).tolist() == ["z"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: pd.DataFrame(rows, columns=NAMES).rename_axis("word"),
        lambda rows: pd.DataFrame(rows).astype("category"),
        lambda rows: pl.DataFrame(rows, NAMES, orient="row"),
        lambda rows: np.array(rows, object),
        lambda rows: np.array([[value or "" for value in row] for row in rows]),
    ],
)
def test_every_kind_of_table_gives_the_same(convert):
    rows, y, _ = sample(50)
    expected = IB1Classifier().fit(rows, y).predict_proba(ITEMS)
    assert (IB1Classifier().fit(convert(rows), y).predict_proba(convert(ITEMS)) == expected).all()


@pytest.mark.parametrize("y", [[10, 9], [True, False], [2.0, 1.0], ["b ", "a"], np.int8([3, 1])])
def test_labels_come_back_as_they_were_given(y):
    fitted = AMLClassifier().fit([["p"], ["q"]], y)
    predicted = fitted.predict([["p"], ["q"]])
    assert (predicted.tolist(), predicted.dtype) == (list(y), np.asarray(y).dtype)
    assert fitted.classes_.tolist() == sorted(y)
    assert fitted.predict_proba([["p"]]).tolist() == [[0, 1]]


def test_classes_reserve_columns_and_new_ones_may_come():
    fitted = NDLClassifier().partial_fit([["p"]], ["b"], classes=["a", "b"])
    assert fitted.predict_proba([["p"]]).tolist() == [[0, 1]]
    assert fitted.partial_fit([["q"]], ["ab"]).classes_.tolist() == ["a", "ab", "b"]


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame])
def test_floats_are_numbers_and_integers_symbols_unless_declared(convert):
    def nearest(column, **parameters):
        fitted = IB1Classifier(**parameters).fit(convert([[n] for n in column]), ["a", "a", "b"])
        return fitted.predict(convert([[9]]))[0]

    assert nearest([1.0, 2.0, 10.0]) == nearest([1, 2, 10], numeric="x0") == "b"
    assert nearest([1.0, 2.0, 10.0], numeric=[]) == nearest([1, 2, 10]) == "a"


def test_sets_and_missing_tokens():
    joined = NDLClassifier(sets={"cues": "_"}, missing="?")
    joined.fit(pd.DataFrame({"cues": ["a_b", "b_c", "?"]}), [*"xyy"])
    listed = NDLClassifier().fit(pl.DataFrame({"cues": [["a", "b"], ["b", "c"], []]}), [*"xyy"])
    found = joined.predict_proba(pd.DataFrame({"cues": ["a_d", "?"]}))
    assert found == pytest.approx(np.array([[1, 0], [1 / 3, 2 / 3]]))
    assert listed.predict_proba(pl.DataFrame({"cues": [["a", "d"], []]})) == pytest.approx(found)


def test_a_pipeline_is_searched_and_scored():
    rows, _, _ = sample(60, values="pqr")
    table = pd.DataFrame(rows, columns=NAMES).assign(word=range(60))
    picking = ColumnTransformer([("kept", "passthrough", NAMES)])
    pipeline, y = make_pipeline(picking, IB1Classifier(weighting="none")), table["x1"]
    search = GridSearchCV(pipeline, {"ib1classifier__features": ["x0", "x1"]}, cv=3).fit(table, y)
    assert (search.best_params_, search.best_score_) == ({"ib1classifier__features": "x1"}, 1)
    assert cross_val_score(search.best_estimator_, table, y, cv=2).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (([["b"], ["c"]], ["x", ""]), "Row 2: 'y' is missing"),
        (([["b"], ["c"]], ["x", None]), "lacks some"),
        (([["b"]], ["new"], None, [0.5]), "whole numbers"),
        (([["b", "c"]], ["new"]), "2 features"),
        (([[b"b"]], ["new"]), "not text"),
    ],
)
def test_bad_rows_are_refused_and_change_nothing(arguments, complaint):
    fitted = IB1Classifier().fit([["a"]], ["y"])
    with pytest.raises(ValueError, match=complaint):
        fitted.partial_fit(*arguments)
    assert fitted.predict_proba([["b"]]).tolist() == [[1]]


def test_a_wrong_option_is_refused_by_fit():
    with pytest.raises(ValueError, match="Did you mean 'mvdm'"):
        IB1Classifier(metric="mvmd").fit([["a"]], ["x"])


@pytest.mark.parametrize("kind", KINDS)
def test_scikit_learns_own_checks(kind):
    # To AML the floats of that check are all unseen, and a tie goes to the outcome first seen.
    excused = {"check_classifiers_train": "ties"} if kind is AMLClassifier else {}
    check_estimator(kind(), expected_failed_checks=excused, on_skip=None)


def test_the_package_imports_without_them():
    program = "import sys, exemplar_store.models.spec; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/scikit-learn.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert names["scores"].mean() > 0.9
