"""Combinations of options, and extremes, where a study could give a wrong number unnoticed."""

import pickle

import numpy as np
import pytest
from study_support import corpus, ingest

import exemplar_store
from exemplar_store import InputError, ModelError
from exemplar_store.evaluation.association import spearman_p

ROWS = corpus(40)


@pytest.fixture
def memory(store):
    return ingest(store, ROWS)


@pytest.mark.parametrize("protocol", [{}, {"folds": 2}, {"in_sample": True}])
def test_chance_guesses_anew_for_each_entry_with_the_same_features(store, protocol):
    memory = store.ingest("m", [{"a": "p", "class": "AAAB"[n % 4]} for n in range(4_000)])
    result = memory.evaluate("chance", **protocol)
    assert result.accuracy == pytest.approx(0.75**2 + 0.25**2, abs=0.025)
    assert result.correct == sum(p.predicted == p.observed for p in result.predictions)
    assert result.confusion != memory.evaluate("chance:seed=1", **protocol).confusion


def test_chance_gives_the_tokens_of_an_entry_one_guess(store):
    guesses = ingest(store, ROWS * 2).evaluate("chance").predictions.predicted
    assert guesses[: len(ROWS)] == guesses[len(ROWS) :]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_distinct_row_is_tested_if_where_picks_any_of_its_copies(store, from_file):
    rows = ROWS + [row | {"part": "late"} for row in ROWS]
    options = {"distinct": True, "test": rows if from_file else None}
    memory = ingest(store, rows)
    late = memory.evaluate(where={"part": "late"}, **options)
    assert late.confusion == memory.evaluate(**options).confusion


def test_a_p_value_is_never_zero(store):
    memory = store.ingest("m", [{"a": n % 2, "class": n % 2} for n in range(4_000)])
    result = memory.compare(["ndl", "majority"], in_sample=True)
    assert result.pairs[0].p == result.results[0].gains["tau"].p == 1e-300
    for name in ("mcnemar", "gains"):
        assert result.table(name).shown().rows[0][-1] == "< 1e-15"
    assert r"$< 1 \times 10^{-15}$" in result.table("mcnemar").to_latex()


def test_a_confusion_figure_has_the_whole_of_each_row(store):
    memory = store.ingest("m", [{"a": n % 7, "class": n % 45} for n in range(200)])
    result = memory.evaluate()
    figure = result.figure("confusion")
    sizes = [result.outcomes[name].n for name in figure.rows[: figure.most]]
    assert list(map(sum, figure.values)) == sizes


def test_the_top_probability_of_a_form_is_not_that_of_the_drawn_one(store):
    rows = [{"base": f"b{n}a", "form": f"b{n}a{'sssn'[n % 4]}", "g": "F"} for n in range(40)]
    memory = store.ingest("m", rows, inflect="base:form")
    result = memory.evaluate("chance", in_sample=True, likelihood=True)
    assert result.top_probabilities == [(0.75, 40)]


def test_a_group_of_one_entry_is_left_out_like_any_other(store):
    memory = ingest(store, ROWS[:12])
    protocol = {"loo": True, "group": "lemma"}
    accuracy = memory.evaluate(**protocol).accuracy
    assert memory.curve(sizes=["all"], **protocol).points[0].accuracy == accuracy
    assert memory.importance(permute=True, repeats=1, **protocol).accuracy == accuracy
    assert memory.tune("ib1", {"k": [1, 2]}, inner=2, **protocol).n == 12


def test_a_features_saliences_are_left_out_with_it(memory):
    found = memory.importance("rw:alphas=a=p:0.9|b=s:0.01", folds=2).features
    rests = {"a": "b=s:0.01", "b": "a=p:0.9", "c": "a=p:0.9|b=s:0.01"}
    assert {worth.feature: worth.accuracy for worth in found} == {
        name: memory.evaluate(f"rw:features=.-{name},alphas={rest}", folds=2).accuracy
        for name, rest in rests.items()
    }


def test_a_grid_does_not_overrule_the_model(memory):
    with pytest.raises(ModelError, match="given twice"):
        memory.tune("ib1:k=3", {"k": [1, 5]})


def test_a_misspelt_keyword_is_matched_with_the_studys_own(memory):
    with pytest.raises(InputError, match="Did you mean 'sizes'"):
        memory.curve(size=[5])
    with pytest.raises(InputError, match="Did you mean 'folds'"):
        memory.compare(["ib1"], fold=3)
    with pytest.raises(InputError, match="Did you mean 'rating'"):
        memory.wug(ROWS, ratings="n")


def test_one_dict_is_a_test_set(memory):
    assert memory.evaluate(test=ROWS[0]).n == 1


def test_predictions_that_were_not_kept_say_so(memory):
    predictions = pickle.loads(pickle.dumps(memory.evaluate(predictions=False))).predictions
    assert not predictions
    for use in (list, lambda each: each[0], lambda each: each.predicted):
        with pytest.raises(InputError, match="predictions=True"):
            use(predictions)


def test_the_error_of_a_cluster_can_be_caught():
    assert issubclass(exemplar_store.ClusterError, exemplar_store.ExemplarError)


@pytest.mark.usefixtures("memory")
@pytest.mark.parametrize(
    "command",
    [
        "evaluate --folds 2 --merge A=B",
        "compare --folds 2 --merge A=C --model ib1 --model majority",
        "curve --sizes 9 --name MBL",
        "tune --grid k=1,2 --holdout 5 --inner 2",
        "importance --folds 2",
        "wug --input ratings.csv",
        "weights --model ndl --model rw",
    ],
)
def test_a_table_is_known_before_the_study_runs(exemplar, tmp_path, command):
    (tmp_path / "ratings.csv").write_text("word,a,b,c,class,rating\nx,p,s,v,A,1\n")
    name, *options = command.split()
    assert exemplar(name, "m", *options, "--tables", "out").status == 0
    # No such memory exists, so an error about a table is one that came first.
    assert "Unknown table" in exemplar(name, "none", *options, "--table", "nothing").err
    tables = [file.stem for file in (tmp_path / "out").glob("*.csv")]
    refused = [t for t in tables if "table" in exemplar(name, "none", *options, "--table", t).err]
    assert tables
    assert refused == []


@pytest.mark.usefixtures("memory")
def test_evaluate_writes_no_table_over_its_test_file(exemplar, tmp_path):
    (tmp_path / "results.csv").write_text("a,b,c,class\np,s,v,A\n")
    ran = exemplar("evaluate", "m", "--test", "results.csv", "--tables", ".")
    assert "could take the place" in ran.err


def test_a_chain_of_merges_is_refused(memory):
    with pytest.raises(InputError, match="'A' as 'B', and 'B' as 'C'"):
        memory.evaluate(merge={"A": "B", "B": "C"})


def test_merging_leaves_the_likelihood_of_forms_as_it_is(store):
    rows = [{"base": f"b{n}a", "form": f"b{n}a{'ssxn'[n % 4]}", "g": n % 3} for n in range(20)]
    memory = store.ingest("m", rows, inflect="base:form")
    plain, merged = (memory.evaluate(likelihood=True, merge=m) for m in ({}, {"+x": "+n"}))
    assert merged.likelihood == plain.likelihood


def test_recall_is_listed_by_model_where_sets_give_them_different_totals(store):
    rows = [{"a": "p", "y": "A_B"}, {"a": "p", "y": "B"}, *[{"a": "q", "y": "A"}] * 3]
    memory = store.ingest("m", rows, sets={"y": "_"}, outcome="y")
    shown = memory.compare(["ndl", "majority"], in_sample=True).table("recall").shown()
    assert [row[:3] for row in shown.rows if row[0] == "A"] == [
        ["A", "3", "ndl"],
        ["A", "4", "majority"],
    ]


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([1, 2, 3, 4, 5, 6, 7], 2 / 5040),
        ([2, 1, 3, 4, 5], 10 / 120),
        ([1, 1, 2, 2], 8 / 24),
        (range(12), 2 / 479_001_600),
    ],
)
def test_spearmans_p_counts_the_orders_of_a_few_pairs(ratings, expected):
    assert spearman_p(np.arange(len(ratings)), np.array(ratings)) == pytest.approx(expected)
