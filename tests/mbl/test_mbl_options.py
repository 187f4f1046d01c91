"""Every option changes some result, and none is accepted where it would do nothing."""

import pytest
from mbl_support import as_dicts, figures, generated

import exemplar_store
from exemplar_store.core.errors import ModelError
from exemplar_store.models.mbl import MODELS

# For each option: the settings that it needs, and a value other than its default.
CHANGES = {
    "k": ("", "k=3"),
    "weighting": ("", "weighting=chi2"),
    "weight": ("", "weight.f3=2"),
    "diversify": ("", "diversify=true"),
    "metric": ("", "metric=mvdm"),
    "threshold": ("metric=mvdm", "threshold=9"),
    "bins": ("", "bins=2"),
    "binning": ("bins=3", "binning=equal"),
    "decay": ("k=3", "decay=inverse"),
    "alpha": ("decay=exponential", "alpha=2"),
    "beta": ("decay=exponential", "beta=2"),
    "exact": ("k=3,features=f1+f2", "exact=true"),
    "ties": ("weighting=none,features=f2+f3", "ties=random"),
    "seed": ("weighting=none,features=f2+f3,ties=random", "seed=1"),
    "statistics": ("", "statistics=frozen"),
    "exemplar_weights": ("", "exemplar_weights=strength"),
    "binary": ("", "binary=true"),
    "q": ("", "q=3"),
    "bootstrap": ("", "bootstrap=30"),
    "sensitivity": ("", "sensitivity=3"),
    "r": ("", "r=2"),
    "p": ("", "p=2"),
}


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    rows = [
        {"strength": 1 + number % 4, "tags": "abc"[number % 3] + "_" + "cd"[number % 2]} | row
        for number, row in enumerate(as_dicts(generated(8, 120, "numbers")))
    ]
    with exemplar_store.open(tmp_path_factory.mktemp("mbl") / "exemplars.db") as store:
        yield store.ingest("m", rows, ignore="strength", numeric="f4", sets={"tags": "_"})


@pytest.mark.parametrize(
    ("model", "option"), [(name, option) for name in MODELS for option in MODELS[name].options]
)
def test_each_option_changes_some_result_and_is_spelled_out(memory, model, option):
    needed, change = CHANGES[option]
    protocol = {"folds": 2} if model == "ib2" else {}
    before = memory.evaluate(f"{model}:{needed}", **protocol)
    after = memory.evaluate(f"{model}:{needed},{change}", **protocol)
    assert figures(after.predictions) != figures(before.predictions)
    assert change in after.model
    assert memory.weights(after.model).model == after.model


def test_each_metric_gives_other_distances(memory):
    general = ["overlap", "mvdm", "jeffrey", "js", "levenshtein", "dice", "numeric", "euclidean"]
    specs = [f"ib1:metric={name},features=.-tags" for name in [*general, "cosine", "dot"]]
    distances = {tuple(p.distance for p in memory.evaluate(spec).predictions) for spec in specs}
    assert len(distances) == len(specs)


def test_what_is_off_is_left_out_of_the_spec(memory):
    off = "diversify=false,exact=false,ties=frequency,statistics=recomputed,binary=false"
    assert memory.weights(f"ib1:{off},features=f1+f2").model == (
        "ib1:k=1,weighting=gr,metric=overlap,decay=none,frequency=token,features=f1+f2"
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ib1:threshold=2", "only to the metrics mvdm"),
        ("ib1:alpha=2", "only with decay=exponential"),
        ("ib1:decay=inverse,beta=2", "only with decay=exponential"),
        ("ib1:seed=1", "only with ties=random"),
        ("ib1:bins=5,metric.f4=overlap", "only to numeric features"),
        ("ib1:binning=equal,weighting=none", "only to numeric features"),
        ("ib1:weighting=none,statistics=frozen,features=f1", "only where weights"),
        ("ib1:weighting=ig,weight.f1=1,features=f1", "no weight.COL"),
        ("ib1:weight=2", "belongs to one feature"),
        ("ib1:weight.f1=-1", "not a number from 0"),
        ("ib1:metric.f1=cosine", "all features at once"),
        ("ib1:metric=dot,metric.f1=overlap,features=.-tags", "all features at once"),
        ("ib1:metric=dot,exact=true,features=f4", "other metrics than cosine"),
        ("ib1:metric.f1=jaccard", "f1 holds none"),
        ("ib1:metric=jaccard,features=f1", "no feature holds any"),
        ("ib1:metric.tags=dice", "tags holds sets"),
        ("ib1:binary=true,metric=mvdm", "under the overlap metric"),
        ("ib1:binary=true,diversify=true", "Drop one"),
        ("ib1:binary=true,weight.f1=1", "weighs each value of f1"),
        ("gcm:metric=cosine,features=f4", "no distance that can be scaled"),
        ("tribl:q=6", "more than the 5 features"),
        ("igtree:k=3", "Unknown igtree option"),
        ("ib2:statistics=frozen", "Unknown ib2 option"),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(memory, spec, message):
    with pytest.raises(ModelError, match=message):
        memory.weights(spec)
