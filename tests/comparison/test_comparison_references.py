"""The figures of Baayen and Arppe, and the predictions of other programs, on the Finnish verbs."""

import csv

import numpy as np
import pytest

import exemplar_store

THE_23 = "features=.-Section-Author"


@pytest.fixture(scope="module")
def think(shared, tmp_path_factory):
    with exemplar_store.open(tmp_path_factory.mktemp("think") / "exemplars.db") as store:
        path = shared / "reference/ndl/think2011.tsv"
        yield store.ingest("think", path, outcome="Lexeme", ignore="Register")


def reference(shared, name):
    with (shared / f"reference/ndl/think2011.{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def triple(result):
    return tuple(round(figure, 3) for figure in (result.lambda_, result.tau, result.accuracy))


def agreement(one, other):
    return np.mean(np.array(one) == np.array(other))


def test_logistic_regression_gives_the_talks_figures_and_its_agreement_with_ndl(think, shared):
    logistic, ndl = (think.evaluate(f"{m}:{THE_23}", in_sample=True) for m in ("logistic", "ndl"))
    assert triple(logistic) == (0.368, 0.488, 0.645)
    predicted = logistic.predictions.predicted
    assert round(agreement(predicted, ndl.predictions.predicted), 3) == 0.948
    theirs = reference(shared, "comparison.predictions")
    assert predicted == [row["logistic_ovr_45"] for row in theirs]


def test_the_mixed_model_gives_the_talks_accuracy_and_lme4s_predictions(think, shared, capsys):
    result = think.evaluate("mixed:groups=Section,features=.-Author", in_sample=True)
    assert result.accuracy == pytest.approx(0.640, abs=0.002)
    theirs = [row["predicted"] for row in reference(shared, "poisson_mixed_section.items")]
    assert agreement(result.predictions.predicted, theirs) > 0.995
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "expected"), [("svm", (0.336, 0.463, 0.627)), ("forest", (0.728, 0.779, 0.847))]
)
def test_machines_do_as_scikit_learn_does_on_plain_indicators(think, model, expected):
    result = think.evaluate(f"{model}:{THE_23}", in_sample=True)
    assert triple(result) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("model", ["svm", "forest", "mlp", "mixed"])
def test_a_slow_leave_one_out_is_refused(think, model):
    with pytest.raises(exemplar_store.ModelError, match="--folds"):
        think.evaluate(f"{model}:{THE_23}")
