import csv
import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from cluster_support import Cluster
from scipy import stats
from study_support import corpus, ingest, timeless

import exemplar_store
from exemplar_store import InputError
from exemplar_store.core.snapshot import Snapshot

ROWS = corpus(90)
MODELS = ["ib1", "aml:frequency=type", "ndl"]


@pytest.fixture
def memory(store):
    return ingest(store, ROWS)


def read_tsv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def right(result):
    return np.array([p.predicted == p.observed for p in result.predictions])


@pytest.mark.parametrize("protocol", [{}, {"folds": 3, "group": "lemma"}, {"test": corpus(30, 1)}])
def test_each_model_gets_what_it_gets_alone(memory, protocol):
    models = [*MODELS, "ib1:exemplar_weights=part"]
    results = memory.compare(models, jobs=2, **protocol).results
    for model, result in zip(models, results, strict=True):
        alone = memory.evaluate(model, likelihood=True, jobs=1, **protocol)
        assert timeless(result) | {"name": ""} == timeless(alone) | {"name": ""}
        assert list(result.predictions) == list(alone.predictions)


def test_a_cluster_gives_the_same_results_and_predictions(memory, tmp_path):
    models, protocol = ["ib1@loo", "aml:frequency=type", "ndl"], {"folds": 3, "merge": {"C": "B"}}
    here = memory.compare(models, **protocol)
    with closing(Cluster(tmp_path)) as cluster:
        cluster.worker()
        there = memory.compare(models, cluster=cluster.address, predictions=True, **protocol)
    assert timeless(there) == timeless(here)
    assert [list(r.predictions) for r in there.results] == [
        list(r.predictions) for r in here.results
    ]


def test_a_folds_snapshot_serves_every_model(memory, monkeypatch):
    made, make = [], Snapshot.of_exemplars
    monkeypatch.setattr(Snapshot, "of_exemplars", lambda *given: made.append(1) or make(*given))
    memory.compare(["ib1", "aml", "ndl"], folds=6, jobs=1)
    assert len(made) == 6


def test_the_statistics_between_models_are_scipys(memory):
    comparison = memory.compare(MODELS, folds=5)
    first, _, second = comparison.results
    one, other = right(first), right(second)
    same = np.array(first.predictions.predicted) == second.predictions.predicted
    assert comparison.agreement[0][2] == comparison.agreement[2][0] == same.mean()

    pair = comparison.pairs[1]
    kinds = [one & other, one & ~other, ~one & other, ~one & ~other, ~one & same]
    assert pair[:7] == ("ib1", "ndl", *(kind.sum() for kind in kinds))
    test = stats.binomtest(pair.only_first, pair.only_first + pair.only_second)
    assert pair.p == pytest.approx(test.pvalue)
    least = min(comparison.pairs, key=lambda each: each.p)
    assert least.p_holm == pytest.approx(min(1, 3 * least.p))
    interval = stats.binomtest(first.correct, first.n).proportion_ci(method="wilson")
    assert first.interval == pytest.approx(tuple(interval))
    assert sum(fold.correct for fold in first.folds.values()) == first.correct

    items = comparison.to_frame("items")
    only = items[items["right"].str.contains("ib1") & ~items["right"].str.contains("ndl")]
    assert set(only["label"]) == {ROWS[row]["word"] for row in np.flatnonzero(one & ~other)}


def test_confusions_are_correlated_whole_and_in_parts(store):
    rows = [row | {"class": row["class"] + "xy"[row["n"] > 3]} for row in corpus(300)]
    comparison = ingest(store, rows).compare(["ib1", "ndl"])
    names = list(comparison.results[0].outcomes)
    a, b = (
        np.array([[r.confusion[o][p] for p in names] for o in names]) for r in comparison.results
    )
    own = np.zeros((2, len(names), len(names)))
    for pair in zip(*(result.predictions for result in comparison.results), strict=True):
        for model, (mine, rival) in enumerate((pair, pair[::-1])):
            cell = names.index(mine.observed), names.index(mine.predicted)
            own[model][cell] += rival.predicted == rival.observed
    errors = ~np.eye(len(names), dtype=bool)
    expected = {
        ("whole", None): (a.ravel(), b.ravel()),
        ("errors", None): (a[errors], b[errors]),
        ("own errors", None): (own[0][errors], own[1][errors]),
        ("row", names[0]): (a[0, 1:], b[0, 1:]),
        ("column", names[0]): (a[1:, 0], b[1:, 0]),
    }
    found = {(each.part, each.outcome): each[-2:] for each in comparison.correlations}
    for part, cells in expected.items():
        assert found[part] == pytest.approx((stats.pearsonr(*cells)[0], stats.spearmanr(*cells)[0]))


def test_two_outcomes_have_a_concordance(store, memory):
    two = ingest(store, [row for row in ROWS if row["class"] != "C"], "two")
    result = two.evaluate("aml", likelihood=True)
    own, other = (
        [round(p.probabilities.get("A", 0), 12) for p in result.predictions if p.observed == o]
        for o in "AB"
    )
    area = stats.mannwhitneyu(own, other).statistic / len(own) / len(other)
    assert result.likelihood.concordance == pytest.approx(area)
    of_three = memory.evaluate("aml", likelihood=True, test=[r for r in ROWS if r["class"] != "C"])
    assert of_three.likelihood.concordance is None


def test_an_outcome_absent_from_training_is_wrong_with_probability_zero(memory):
    result = memory.compare(MODELS, test=[ROWS[0] | {"class": "new"}]).results[0]
    assert (result.correct, result.outcomes["new"].recall, result.likelihood.zeros) == (0, 0, 1)
    assert result.likelihood.log_likelihood == pytest.approx(np.log(1e-10))


@pytest.mark.parametrize("protocol", [{}, {"folds": 2}])
def test_one_outcome_gives_no_undefined_number(store, protocol):
    rows = [row | {"class": "A"} for row in ROWS[:6]]
    comparison = ingest(store, rows).compare(MODELS, **protocol)
    json.dumps(comparison.to_dict(), allow_nan=False)
    assert (comparison.agreement[0], comparison.pairs[0].p) == ([1, 1, 1], 1)
    assert comparison.results[0].likelihood.r2 is comparison.correlations[0].pearson is None


def test_a_model_may_have_its_own_protocol(memory):
    comparison = memory.compare(["ib1@loo", "ndl", "aml"], in_sample=True)
    assert comparison.protocol == "leave-one-out for ib1@loo | in-sample for ndl, aml"
    assert comparison.results[0].confusion == memory.evaluate("ib1").confusion
    assert [pair.p is None for pair in comparison.pairs] == [True, True, False]
    assert "do not rank" in comparison.summary()[1]
    with pytest.raises(InputError, match="do not go with --test"):
        memory.compare(["ib1@loo", "ndl"], test=ROWS)


def test_long_specs_get_short_names(memory):
    models = ["ib1", "ib1:k=3,weighting=none", "ndl:probabilities=clip@loo"]
    assert [each.name for each in memory.compare(models).results] == ["ib1", "ib1 #2", "ndl@loo"]
    with pytest.raises(InputError, match="given twice"):
        memory.compare(["ib1", "ib1"])


def test_a_comparison_is_rebuilt_from_its_json(memory):
    comparison = memory.compare(MODELS, folds=2, merge={"C": "B"})
    rebuilt = type(comparison).from_dict(json.loads(json.dumps(comparison.to_dict())))
    assert rebuilt.tables() == comparison.tables()


@pytest.mark.usefixtures("memory")
def test_the_command_writes_its_files(exemplar):
    models = ["--model", "ib1", "--model", "aml", "--name", "MBL", "--name", "AM"]
    asked = ["compare", "m", *models, "--folds", 3, "--where", "b=s", "--merge", "C=B"]
    result = exemplar(*asked, "--format", "json", "--predictions", "p.jsonl").json
    assert {"n", "accuracy", "lambda", "tau", "confusion", "seconds"} < set(result["results"][1])
    tested = [row["word"] for row in ROWS if row["b"] == "s"]
    lines = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    assert [(p["name"], p["label"]) for p in lines] == [
        (n, w) for n in ("MBL", "AM") for w in tested
    ]
    shown = exemplar(*asked, "--tables", "out", "--predictions", "p.csv").out
    assert shown.startswith(f"Protocol: {result['protocol']}.")
    assert len(Path("p.csv").read_text().splitlines()) == 1 + len(lines)
    assert result["protocol"] in Path("out/mcnemar.tex").read_text()
    assert "for each --model" in exemplar("compare", "m", "--name", "MBL").err
    assert "log_likelihood" in exemplar("evaluate", "m", "--table", "statistics").out


@pytest.fixture(scope="module")
def think(shared, new_database):
    with new_database("sqlite") as location, exemplar_store.open(location) as store:
        data = shared / "reference/ndl/think2011.tsv"
        yield store.ingest("think", data, outcome="Lexeme", ignore=["Register", "Author"])


@pytest.mark.parametrize(
    ("prefix", "features"),
    [("full23", ".-Section"), ("agentXpatient_section", "Agent*Patient+Section")],
)
def test_the_statistics_are_those_of_r(think, shared, prefix, features):
    rows = read_tsv(shared / f"reference/ndl/think2011.{prefix}.stats.tsv")
    expected = {row["statistic"]: float(row["value"]) for row in rows}
    model = f"ndl:probabilities=acts2probs,features={features}"
    result = think.evaluate(model, in_sample=True, likelihood=True)
    fit, gains = result.likelihood, result.gains
    found = {
        "df.model": fit.df,
        "loglikelihood.null": fit.null_log_likelihood,
        "loglikelihood.model": fit.log_likelihood,
        "deviance.null": fit.null_deviance,
        "deviance.model": fit.deviance,
        "R2.likelihood": fit.r2,
        "R2.nagelkerke": fit.nagelkerke,
        "AIC.model": fit.aic,
        "BIC.model": fit.bic,
        "d.lambda.prediction": gains["lambda"].z,
        "p.lambda.prediction": gains["lambda"].p,
        "d.tau.classification": gains["tau"].z,
        "precision.predicted.harkita": result.outcomes["harkita"].precision,
    }
    assert found == pytest.approx({name: expected[name] for name in found}, rel=1e-9)


def test_the_reference_folds_give_the_peers_accuracies(think, shared):
    folder = shared / "reference/ndl"
    expected = {row["system"]: row for row in read_tsv(folder / "think2011.comparison.tsv")}
    models = {"timbl_default": "ib1:features=.-Section", "ndl_full23": "ndl:features=.-Section"}
    for result in think.compare(models, fold_file=folder / "think.folds.tsv").results:
        mean = np.mean([fold.accuracy for fold in result.folds.values()])
        assert mean == pytest.approx(float(expected[result.name]["cv_mean"]))
