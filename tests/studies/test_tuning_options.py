import csv
import re
import shlex
from itertools import islice
from pathlib import Path

import pytest
from curve_support import plainly, remember, splits_of, words

import exemplar_store
from exemplar_store import ExemplarError
from exemplar_store.studies.tuning import Tuning

ROWS = words() + words()[5:55:5]
GRID = {"k": [1, 3], "weighting": ["none", "ig"]}
SPECS = [f"ib1:k={k},weighting={weighting}" for k in (1, 3) for weighting in ("none", "ig")]


@pytest.fixture
def memory(store):
    return remember(store, ROWS)


def choice(memory, **options):
    scores = [memory.evaluate(spec, **options).accuracy for spec in SPECS]
    return SPECS[scores.index(max(scores))], scores


@pytest.mark.parametrize(
    ("inner", "shared"), [(3, {"seed": 1}), ("loo", {}), (2, {"group": "lemma"})]
)
def test_each_fold_chooses_on_its_training_set_alone(store, memory, inner, shared):
    tuning = memory.tune("ib1", GRID, folds=3, inner=inner, **shared)
    choosing = shared | ({"loo": True} if inner == "loo" else {"folds": inner})
    splits, correct = splits_of(memory, ROWS, folds=3, **shared), 0
    for fold, (training, test) in zip(tuning.folds, splits, strict=True):
        spec, scores = choice(remember(store, training), **choosing)
        plain = plainly(store, training, test, spec)
        assert fold[1:] == (spec, max(scores), plain.n, plain.accuracy)
        correct += plain.correct
    assert (tuning.n, tuning.accuracy) == (70, correct / 70)
    best, scores = choice(memory, **choosing)
    assert (tuning.best, [each.choice_score for each in tuning.grid]) == (best, scores)
    assert memory.evaluate(tuning.best).model == tuning.model
    assert Tuning.from_dict(tuning.to_dict()) == tuning


def test_leaving_out_one_group_at_a_time_is_an_outer_split(store):
    memory = remember(store, ROWS[:12])
    tuning = memory.tune("ib1", {"k": [1, 3]}, loo=True, group="lemma", inner=2)
    assert [(fold.fold, fold.n) for fold in tuning.folds] == [(name, 3) for name in "1234"]


def test_with_one_test_set_the_figure_is_the_winners_own(store, memory):
    held = memory.tune("ib1", GRID, holdout=0.3)
    ((training, _),) = splits_of(memory, ROWS, holdout=0.3)
    assert held.best == choice(remember(store, training), folds=5)[0]
    assert held.accuracy == memory.evaluate(held.best, holdout=0.3).accuracy
    other = words(30, seed=9)
    tested = memory.tune("ib1", GRID, test=other)
    assert tested.best == choice(memory, folds=5)[0]
    assert tested.accuracy == memory.evaluate(tested.best, test=other).accuracy


def test_luck_wins_the_choice_but_not_the_reported_figure(store):
    rows = [{"a": "same", "b": str(number), "y": "PQ"[number % 2]} for number in range(120)]
    coin = "ib1:weighting=none,ties=random"
    memory = store.ingest("coins", rows)
    tuning = memory.tune(coin, {"seed": range(30)}, folds=2, inner=2)
    assert min(fold.choice_score for fold in tuning.folds) > 0.6
    assert tuning.low < 0.5 < tuning.high


def test_an_option_is_left_out_where_it_does_not_apply_and_equal_specs_run_once(memory):
    grid = {"alpha": [1, "1.0", 2], "decay": ["none", "exponential"], "diversify": [False]}
    tuning = memory.tune("ib1:k=2", grid, holdout=0.2, inner=2)
    assert [each.name.removesuffix(",diversify=false") for each in tuning.grid] == [
        "ib1:k=2,decay=none",
        "ib1:k=2,alpha=1,decay=exponential",
        "ib1:k=2,alpha=2,decay=exponential",
    ]


@pytest.mark.parametrize("values", [[5, 1], [1, 5]])
def test_a_tie_goes_to_the_first_in_the_grid(store, values):
    memory = remember(store, [row | {"y": "P"} for row in ROWS])
    tuning = memory.tune("ib1", {"k": values}, folds=2, inner=2)
    assert (tuning.best, tuning.accuracy) == (f"ib1:k={values[0]}", 1)


@pytest.mark.parametrize(
    ("model", "grid", "options", "message"),
    [
        ("ib1", {"alpha": [1, 2]}, {}, "applies only with decay=exponential"),
        ("ib1", {"k": [1, 2, "x"]}, {}, "k=x is not a whole number"),
        ("ib1", {"k": [1, 2], "kk": [1]}, {}, "Unknown ib1 option 'kk'"),
        ("ib1", {"metric": ["overlap", "mvdm", "jaccard"]}, {}, "compares sets"),
        ("ib1:k=1", {"k": [1, 2]}, {}, "given twice"),
        ("ib1", {"k": [1, "01"]}, {}, "only one model"),
        ("ib1", {}, {}, "--grid k=1,3,5"),
        ("ib1", {"k": []}, {}, "--grid k=1,3,5"),
        ("ib1", ["k"], {}, "a dict"),
        ("ib1", {"k": range(1, 10**12)}, {}, "at most 2,000"),
        ("ib1", GRID, {"loo": True}, "--inner loo"),
        ("ib1", GRID, {"in_sample": True}, "needs a test set"),
        ("ib1", GRID, {"inner": 1}, "--inner is"),
        ("ib1", GRID, {"inner": 49}, "Lower --inner"),
        ("ib1", GRID, {"folds": 61}, "at most the number of entries"),
    ],
)
def test_what_cannot_be_tuned_is_refused(memory, model, grid, options, message):
    with pytest.raises(ExemplarError, match=message):
        memory.tune(model, grid, **options)


def test_the_command_gives_a_spec_to_paste(exemplar, memory):
    ran = exemplar("tune", memory.name, "--grid", "features=noise,a+b", "--inner", "loo")
    assert ran.out.startswith("The best choice is --model ib1:features=a+b\n")
    twice = exemplar("tune", memory.name, "--grid", "k=1", "--grid", "k=2")
    assert "'k' is given twice" in twice.err


def test_the_manuals_examples_run(exemplar, store):
    page = (Path(__file__).parents[2] / "docs" / "curves-and-tuning.md").read_text("utf-8")
    commands, program = re.findall(r"^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    with Path(exemplar_store.example("german_plural.csv")).open(encoding="utf-8") as file:
        store.ingest("german_plural", list(islice(csv.DictReader(file), 1_300)), label="word")
    for command in commands.splitlines():
        assert exemplar(*shlex.split(command)[1:]).status == 0, command
    names = {}
    exec(program, names)
    assert len(names["worth"]) == 7
