import statistics

import pytest
from curve_support import plainly, remember, words

from exemplar_store import InputError, LimitError
from exemplar_store.studies import growth
from exemplar_store.studies.curves import Curve
from exemplar_store.studies.study import Study

MODELS = ["ib1:weighting=ig", "aml", "ndl", "rw:frequency=type"]
# The last ten rows are further tokens of earlier entries.
ROWS = words() + words()[5:55:5]


@pytest.fixture
def memory(store):
    return remember(store, ROWS)


@pytest.fixture
def seen(monkeypatch):
    """The remembered and the tested rows of every run without a test file, by their places."""
    runs, run = [], Study.run

    def spy(study, spec, split, *asked):
        if not study.protocol.test:
            runs.append((study.remembered(split).tolist(), split.rows.tolist()))
        return run(study, spec, split, *asked)

    monkeypatch.setattr(Study, "run", spy)
    return runs


def column(name, places):
    return {ROWS[place][name] for place in places}


def test_each_point_is_what_a_memory_of_its_training_set_scores(store, memory, seen):
    curve = memory.curve(MODELS, sizes=[25, 4, "all"], holdout=0.25, jobs=1)
    for size, (training, test) in zip([4, 25, 45], seen[:: len(MODELS)], strict=True):
        assert len(column("word", training)) == size
        subset = remember(store, [ROWS[place] for place in training])
        for model in MODELS:
            plain = subset.evaluate(model, test=[ROWS[place] for place in test])
            (point,) = (p for p in curve.points if (p.model, p.x) == (model, size))
            assert (point.n, point.accuracy) == (plain.n, plain.accuracy)
            assert (point.low, point.high) == pytest.approx(plain.interval)
            assert {
                p.outcome: (p.n, p.accuracy)
                for p in curve.outcomes
                if (p.model, p.x) == (model, size)
            } == {name: (s.n, s.recall) for name, s in plain.outcomes.items() if s.n}
        weights = {w.feature: w.weight for w in curve.weights if w.size == size}
        assert weights == dict(subset.weights(MODELS[0]).rows())


@pytest.mark.parametrize(("options", "unit"), [({}, "word"), ({"group": "lemma"}, "lemma")])
def test_training_sets_are_nested_and_share_nothing_with_the_test_set(memory, seen, options, unit):
    memory.curve(sizes=[3, 10, 30], jobs=1, **options)
    (small, test), (middle, _), (large, _) = seen
    assert set(small) < set(middle) < set(large)
    assert all(tested == test for _, tested in seen)
    assert not column(unit, large) & column(unit, test)
    assert middle == [
        place for place, row in enumerate(ROWS) if row["word"] in column("word", middle)
    ]


def test_the_whole_of_each_fold_is_cross_validation(memory):
    options = {"folds": 7, "seed": 3, "score_by": "token", "merge": {"P": "Q"}}
    curve = memory.curve(MODELS, **options)
    assert [point.x for point in curve.points[:6]] == [1, 2, 5, 10, 20, 52]
    assert [(p.n, p.accuracy) for p in curve.points if p.x == 52] == [
        (plain.n, plain.accuracy) for plain in (memory.evaluate(m, **options) for m in MODELS)
    ]
    assert {point.outcome for point in curve.outcomes} == {"Q", "R", "rare"}


def test_repeats_draw_other_training_sets_and_widen_the_interval(store, memory, seen):
    (point,) = memory.curve(sizes=[4], repeats=3, jobs=1).points
    draws = [[[ROWS[place] for place in part] for part in run] for run in seen]
    plain = [plainly(store, training, test, "ib1") for training, test in draws]
    scores = [each.accuracy for each in plain]
    assert len(set(scores)) > 1
    assert point.accuracy == pytest.approx(statistics.mean(scores))
    assert point.sd == pytest.approx(statistics.stdev(scores))
    assert point.high - point.low > max(each.interval[1] - each.interval[0] for each in plain)


def test_a_curve_follows_from_its_seed_and_revision_alone(memory):
    curve = memory.curve(["ib1", "aml"], seed=1, jobs=1)
    assert curve.points != memory.curve(["ib1", "aml"], seed=2).points
    memory.add(words(9, seed=5))
    assert curve == memory.curve(["ib1", "aml"], seed=1, jobs=2, as_of=1)
    assert Curve.from_dict(curve.to_dict()) == curve


def test_aml_forgets_as_its_own_option_does(memory):
    curve = memory.curve("aml:seed=2", remember=[1, 0.1], repeats=2, loo=True)
    scores = [memory.evaluate(f"aml:remember=0.1,seed={seed}").accuracy for seed in (2, 3)]
    assert [point.accuracy for point in curve.points] == pytest.approx(
        [statistics.mean(scores), memory.evaluate("aml").accuracy]
    )


def test_other_models_forget_each_token_with_the_same_chance(store):
    # The item is right just when one of its twin's three tokens is remembered.
    rows = [{"a": "p", "n": "3", "y": "P"}, {"a": "q", "n": "1000", "y": "Q"}]
    memory = store.ingest("twins", rows, frequency="n")
    curve = memory.curve("ib1:weighting=none", remember=[0.2, 1], repeats=120, test=rows[:1])
    assert [p.accuracy for p in curve.points] == [pytest.approx(1 - 0.8**3, abs=0.12), 1]


@pytest.mark.parametrize("block", [None, 4])
def test_each_new_entry_is_predicted_from_the_blocks_before_it(store, block):
    rows = [*ROWS[:6], ROWS[2], *ROWS[6:14], ROWS[7], ROWS[41], ROWS[14]]
    curve = remember(store, rows).curve(MODELS, arrival=True, block=block, sizes=range(1, 19))
    size, expected = block or 1, set()
    growing = remember(store, rows[:size])
    for start in range(size, len(rows), size):
        for place in range(start, min(start + size, len(rows))):
            for model in MODELS * (rows[place] not in rows[:place]):
                item = {name: rows[place][name] for name in ("a", "b", "noise")}
                right = growing.classify(item, model=model).predicted == rows[place]["y"]
                expected.add((model, place + 1, right))
        growing.add(rows[start : start + size])
    assert {(point.model, point.x, point.accuracy) for point in curve.points} == expected
    assert curve.protocol.endswith("in blocks of 4 rows" if block else "row by row")
    first = [point.accuracy for point in curve.points if point.model == MODELS[0]]
    assert curve.table().rows[len(first) - 1][-1] == pytest.approx(statistics.mean(first))


def test_a_large_memory_arrives_in_blocks(memory, monkeypatch):
    monkeypatch.setattr(growth, "_USUAL_BLOCKS", 10)
    monkeypatch.setattr(growth, "MOST_BLOCKS", 20)
    curve = memory.curve(arrival=True)
    assert (curve.block, sum(point.n for point in curve.points)) == (10, 50)
    with pytest.raises(LimitError, match="--block 4 or more"):
        memory.curve(arrival=True, block=3)


def test_one_outcome_is_always_right_and_one_that_training_lacks_never(store, memory):
    same = remember(store, [row | {"y": "P"} for row in ROWS]).curve(MODELS, sizes=[1, "all"])
    assert {point.accuracy for point in same.points} == {1}
    folded = memory.curve(MODELS, folds=3, sizes=["all"])
    assert {point.accuracy for point in folded.outcomes if point.outcome == "rare"} == {0}


def test_rows_with_several_outcomes_count_only_overall(store):
    rows = [row | {"y": row["y"] + "_X" * (row["b"] == "s")} for row in words()]
    memory = remember(store, rows, sets={"y": "_"})
    curve = memory.curve("ndl", folds=3, sizes=["all"])
    assert curve.points[0].accuracy == memory.evaluate("ndl", folds=3).accuracy
    assert sum(point.n for point in curve.outcomes) == sum(row["b"] != "s" for row in rows)


def test_inflection_is_scored_by_form(store):
    stems = [onset + rhyme for onset in "bdfgklm" for rhyme in ("at", "us", "y", "op")]
    rows = [{"one": s, "many": s[:-1] + "ies" if s[-1] == "y" else s + "s"} for s in stems]
    memory = store.ingest("nouns", rows, inflect="one:many", derive="one:suffix=2")
    small, whole = memory.curve(folds=4, sizes=[1, "all"]).points
    assert small.accuracy < whole.accuracy == memory.evaluate(folds=4).accuracy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [49]}, "leaves 48 to train on"),
        ({"sizes": [0]}, "1 or more"),
        ({"sizes": []}, "at least one"),
        ({"sizes": [0.5]}, "whole number"),
        ({"sizes": range(1, 10**12)}, "at most 1,000 points"),
        ({"folds": 61}, "at most the number of entries"),
        ({"loo": True}, "Use --holdout"),
        ({"in_sample": True}, "Use --holdout"),
        ({"repeats": 0}, "--repeats"),
        ({"block": 2}, "is for --arrival"),
        ({"remember": [0]}, "above 0"),
        ({"remember": [1e-9]}, "no exemplar"),
        ({"remember": [0.5], "sizes": [5]}, "Choose one"),
        ({"remember": [0.5], "loo": True}, "ib1 needs a test set"),
        ({"remember": [0.5], "models": "aml:remember=0.9"}, "Leave it out of --model"),
        ({"arrival": True, "folds": 3}, "--folds does not apply"),
        ({"arrival": True, "group": "lemma"}, "--group does not apply"),
        ({"arrival": True, "repeats": 2}, "--repeats does not apply"),
        ({"arrival": True, "sizes": [71]}, "there are 70"),
        ({"arrival": True, "block": 60}, "nothing to predict"),
    ],
)
def test_what_cannot_be_done_is_refused(memory, options, message):
    with pytest.raises(InputError, match=message):
        memory.curve(**options)


def test_one_command_draws_accuracy_outcomes_and_weights(exemplar, memory, tmp_path):
    models = ["--model", "ib1", "--model", "aml"]
    ran = exemplar("curve", memory.name, *models, "--sizes", "2,10:30:10,all", "--figures", "out")
    assert "Accuracy by training size" in ran.out
    assert {p.stem for p in (tmp_path / "out").iterdir()} == {"curve", "outcomes", "weights"}
    assert [line.split()[1] for line in ran.out.splitlines()[2:7]] == ["2", "10", "20", "30", "48"]
    for flags in (["--sizes", "9:1:2"], ["--sizes", "1:9:0"], ["--remember", "half"]):
        assert "Cannot read" in exemplar("curve", memory.name, *flags).err
