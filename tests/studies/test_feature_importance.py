import statistics

import numpy as np
import pytest
from curve_support import remember, words

from exemplar_store import InputError
from exemplar_store.evaluation.protocols import shuffled
from exemplar_store.studies import importance
from exemplar_store.studies.importance import Importance

ROWS = words()


@pytest.mark.parametrize(
    ("model", "without", "options"),
    [
        ("ib1:metric.b=mvdm", "ib1:features=.-{}", {"loo": True}),
        ("aml", "aml:features=.-{}", {"folds": 4, "group": "lemma"}),
        ("tribl:q=3", "tribl:q=2,features=.-{}", {"holdout": 0.5}),
        ("ndl:features=.^2", "ndl:features=(.-{})^2", {"folds": 3, "score_by": "token"}),
    ],
)
def test_leaving_a_feature_out_is_evaluating_the_smaller_model(store, model, without, options):
    memory = remember(store, ROWS)
    result = memory.importance(model, **options)
    assert result.accuracy == memory.evaluate(model, **options).accuracy
    for worth in result.features:
        own = ",metric.b=mvdm" * ("mvdm" in model and worth.feature != "b")
        plain = memory.evaluate(without.format(worth.feature) + own, **options).accuracy
        assert (worth.accuracy, worth.loss) == (plain, result.accuracy - plain)
    assert result.features[0].feature == "a"
    assert Importance.from_dict(result.to_dict()) == result


def test_the_interval_is_that_of_the_paired_differences(store):
    memory = remember(store, ROWS)
    worth = memory.importance(loo=True).features[0]
    whole, less = (
        [p.predicted == p.observed for p in memory.evaluate(model).predictions]
        for model in ("ib1", f"ib1:features=.-{worth.feature}")
    )
    reach = 1.96 * statistics.stdev(map(int.__sub__, whole, less)) / len(ROWS) ** 0.5
    assert (worth.low, worth.high) == pytest.approx((worth.loss - reach, worth.loss + reach), 1e-3)


@pytest.mark.parametrize(("model", "sets"), [("ib1", {}), ("aml", {}), ("ndl", {"b": "_"})])
def test_permuting_is_evaluating_a_shuffled_test_file(store, model, sets):
    def with_sets(rows):
        return [row | {"b": row["b"] + "_k_l"[: 2 * "pqr".index(row["a"])]} for row in rows]

    memory, test = remember(store, with_sets(ROWS), sets=sets), with_sets(words(40, seed=3))
    test[0]["a"] = "unseen"
    result = memory.importance(model, permute=True, repeats=2, test=test, seed=7)
    assert result.accuracy == memory.evaluate(model, test=test).accuracy
    for worth in result.features:
        scores = []
        for repeat in (1, 2):
            donors = [test[i] for i in np.argsort(shuffled(40, 7 + (repeat << 64)))]
            pairs = zip(test, donors, strict=True)
            mixed = [row | {worth.feature: donor[worth.feature]} for row, donor in pairs]
            scores.append(memory.evaluate(model, test=mixed).accuracy)
        assert worth.accuracy == pytest.approx(statistics.mean(scores))
        assert worth.sd == pytest.approx(statistics.stdev(scores))


def test_permuting_mixes_folds_of_one_row_however_the_work_is_cut(store, monkeypatch):
    memory = remember(store, ROWS[:20])
    result = memory.importance(permute=True, folds=20, repeats=2)
    assert result.accuracy == memory.evaluate().accuracy
    assert result.features[0].loss > 0.1
    monkeypatch.setattr(importance, "_VALUES_AT_ONCE", 12)
    assert memory.importance(permute=True, folds=20, repeats=2) == result


def test_no_feature_matters_to_a_single_outcome(store):
    memory = remember(store, [row | {"y": "P"} for row in ROWS])
    for permute in (False, True):
        assert {worth.loss for worth in memory.importance(permute=permute).features} == {0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ib1:features=a"}, "Use --permute"),
        ({"permute": True, "loo": True}, "needs a test set"),
        ({"repeats": 3}, "is for --permute"),
        ({"permute": True, "repeats": 0}, "--repeats must be"),
    ],
)
def test_what_has_no_meaning_is_refused(store, options, message):
    with pytest.raises(InputError, match=message):
        remember(store, ROWS).importance(**options)


def test_the_command_ranks_the_features_and_draws_them(exemplar, store, tmp_path):
    name = remember(store, ROWS).name
    ran = exemplar("importance", name, "--permute", "--figures", "out", "--format", "csv")
    assert ran.out.startswith("feature,accuracy,loss,low,high,sd\na,")
    assert (tmp_path / "out" / "importance.png").exists()
