import pickle
from collections import Counter

import numpy as np
import pytest
from study_support import corpus, ingest

from exemplar_store import InputError
from exemplar_store.studies.protocol import Protocol
from exemplar_store.studies.study import Study

ROWS = corpus()


@pytest.fixture
def memory(store):
    return ingest(store, ROWS)


def remembered(memory, **protocol):
    """For each tested word, the words in memory: with k past every distance, its neighbours."""
    result = memory.evaluate("ib1:k=100", explain=True, **protocol)
    return [
        (prediction.label, {near["label"] for near in prediction.explanation["neighbours"]})
        for prediction in result.predictions
    ]


def others(row, column, rows=ROWS):
    return {other["word"] for other in rows if other[column] != row[column]}


def test_leaving_a_group_out_withholds_just_that_group(memory):
    assert remembered(memory, group="lemma") == [(r["word"], others(r, "lemma")) for r in ROWS]


def test_grouped_folds_are_even_and_never_part_a_group(memory):
    found = remembered(memory, group="lemma", folds=4, seed=3)
    assert all(seen <= others(row, "lemma") for row, (_, seen) in zip(ROWS, found, strict=True))
    assert sorted(Counter(frozenset(seen) for _, seen in found).values()) == [15] * 4
    assert found != remembered(memory, group="lemma", folds=4, seed=4)


def test_folds_come_from_a_column_or_a_file(memory, tmp_path):
    expected = [(row["word"], others(row, "part")) for row in ROWS]
    assert remembered(memory, fold_column="PART") == expected
    numbered = [f"{number}\t{row['part']}\n" for number, row in enumerate(ROWS, 1)]
    (tmp_path / "folds.tsv").write_text("row\tfold\n" + "".join(reversed(numbered)))
    (tmp_path / "bare.csv").write_text("fold\n" + "".join(f"{row['part']}\n" for row in ROWS))
    labelled = [{"word": row["word"], "fold": row["part"]} for row in reversed(ROWS)]
    for file in (tmp_path / "folds.tsv", tmp_path / "bare.csv", labelled):
        assert remembered(memory, fold_file=file) == expected


def test_a_fold_file_numbers_the_rows_of_frequency_zero_too(store):
    rows = [ROWS[0] | {"n": 0}, *ROWS[1:]]
    folds = [{"row": number, "fold": row["part"]} for number, row in enumerate(rows, 1)]
    expected = [(row["word"], others(row, "part", rows[1:])) for row in rows[1:]]
    assert remembered(ingest(store, rows), fold_file=folds) == expected


@pytest.mark.parametrize("protocol", [{"group": "part"}, {"fold_column": "part"}])
def test_an_entry_with_tokens_on_both_sides_is_withheld(store, caplog, protocol):
    rows = [*ROWS, ROWS[0] | {"part": "1"}]
    found = remembered(ingest(store, rows), **protocol)
    assert found[0][1] == others(ROWS[0], "part")
    assert found[-1][1] == others(ROWS[1], "part") - {"w0"}
    assert "several groups or folds: 1." in caplog.text


@pytest.mark.parametrize(("holdout", "size"), [(0.25, 15), (20, 20)])
def test_a_holdout_is_stratified(memory, holdout, size):
    found = dict(remembered(memory, holdout=holdout, seed=1))
    assert len(found) == size
    assert all(seen == {row["word"] for row in ROWS} - set(found) for seen in found.values())
    held = Counter(row["class"] for row in ROWS if row["word"] in found)
    for outcome, count in Counter(row["class"] for row in ROWS).items():
        assert abs(held[outcome] - count * size / len(ROWS)) < 1


def test_a_grouped_holdout_takes_whole_groups(memory):
    found = dict(remembered(memory, holdout=15, group="lemma"))
    lemmas = {row["lemma"] for row in ROWS if row["word"] in found}
    assert set(found) == {row["word"] for row in ROWS if row["lemma"] in lemmas}
    assert 15 <= len(found) < 19


@pytest.mark.parametrize("model", ["ib1", "aml:frequency=type", "ndl", "ib2:bootstrap=5"])
@pytest.mark.parametrize("protocol", [{}, {"folds": 3}, {"in_sample": True}, {"test": ROWS}])
def test_where_picks_the_tested_rows_and_within_the_memory(store, memory, model, protocol):
    whole = memory.evaluate(model, **protocol).predictions
    picked = memory.evaluate(model, where={"part": 1}, **protocol).predictions
    assert list(picked) == whole[1::3]
    small = ingest(store, ROWS[1::3], "small").evaluate(model, **protocol).predictions
    within = memory.evaluate(model, within={"part": 1}, **protocol).predictions
    assert [p.scores for p in within] == [pytest.approx(p.scores) for p in small]


def test_distinct_rows_are_a_memory_without_repeats(store, memory):
    first = {}
    for row in ROWS:
        first.setdefault((row["a"], row["b"], row["c"], row["class"]), row | {"n": 1})
    expected = ingest(store, list(first.values()), "distinct").evaluate("aml")
    assert list(memory.evaluate("aml", distinct=True).predictions) == list(expected.predictions)
    assert memory.evaluate(test=ROWS, distinct=True).n == len(first) < len(ROWS)


@pytest.mark.parametrize("tested", [False, True])
def test_rows_types_and_tokens_are_counted(store, tested):
    rows = ROWS + ROWS[:7] * 2
    memory, protocol = ingest(store, rows), {"test": rows} if tested else {}
    by_row = memory.evaluate(**protocol)
    right = np.array([p.predicted == p.observed for p in by_row.predictions])
    tokens = np.array([row["n"] for row in rows])
    by_type, by_token = (memory.evaluate(score_by=unit, **protocol) for unit in ("type", "token"))
    assert (by_row.n, by_row.correct) == (74, right.sum())
    assert (by_type.n, by_type.correct) == (60, right[:60].sum())
    assert (by_token.n, by_token.correct) == (tokens.sum(), tokens[right].sum())
    assert sum(sum(row.values()) for row in by_token.confusion.values()) == by_token.n


def test_repeating_every_token_does_not_narrow_the_interval(store, memory):
    once = memory.evaluate("ib1:frequency=type")
    often = ingest(store, [row | {"n": 9} for row in ROWS * 3], "often")
    assert often.evaluate("ib1:frequency=type", score_by="token").interval == once.interval


def test_merged_outcomes_are_scored_as_one(memory):
    plain, merged = (memory.evaluate("aml", merge=m, likelihood=True) for m in ({}, {"C": "B"}))
    matrix = plain.confusion
    assert merged.correct == plain.correct + matrix["B"]["C"] + matrix["C"]["B"] > plain.correct
    assert merged.unmerged["B"] == {o: (plain.outcomes[o].n, matrix[o][o]) for o in "BC"}
    chances = [
        sum(p.probabilities.get(o, 0) for o in ("A" if p.observed == "A" else "BC"))
        for p in plain.predictions
    ]
    assert merged.likelihood.log_likelihood == pytest.approx(
        np.log(np.maximum(chances, 1e-10)).sum()
    )
    assert merged.table("merged").rows[-1] == ["(all)", "(all)", 60, "aml", plain.accuracy]


def test_the_protocol_names_every_choice(memory):
    result = memory.evaluate(
        folds=2,
        group="lemma",
        within={"b": "s"},
        where={"a": "q"},
        score_by="token",
        merge={"C": "B"},
    )
    assert result.protocol == (
        "2 folds grouped by lemma, seed 0; within b=s; tested where a=q; scored by token; "
        "counting C as B"
    )
    assert all(result.protocol in figure.note for figure in result.figures())


def test_a_study_travels_and_trains_on_a_subset(store, memory, tmp_path):
    memory.export(tmp_path / "test.csv")
    with (tmp_path / "test.csv").open("rb") as file:
        study = Study.load(memory.access, ["aml"], Protocol.of({"test": file}))
    study = pickle.loads(pickle.dumps(study))
    marks = study.run(study.specs[0], study.remembering(study.splits[0], np.arange(20)))
    expected = ingest(store, ROWS[:20], "small").classify(ROWS, "aml")
    assert marks.predicted.tolist() == expected.predicted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 4, "group": "part"}, "number of groups, 3"),
        ({"folds": 0}, "at least 2"),
        ({"holdout": 60}, "leave nothing"),
        ({"holdout": 1.5}, "between 0 and 1"),
        ({"holdout": "0.2"}, "must be a number"),
        ({"group": "lemma", "in_sample": True}, "--group goes with"),
        ({"group": "lema"}, "Unknown column 'lema'"),
        ({"group": "part", "within": {"part": "1"}}, "nothing to remember"),
        ({"fold_column": "part", "within": {"part": "1"}}, "two folds or more"),
        ({"fold_column": "part", "seed": 2}, "--seed only deals"),
        ({"fold_file": [{"row": 1, "fold": 1}]}, "no fold for row 2"),
        ({"fold_file": [{"fold": n % 2} for n in range(61)]}, "61 rows and the memory 60"),
        ({"fold_file": [{"row": 1, "fold": 1}, {"row": 1, "fold": 2}]}, "row 1 two folds"),
        ({"fold_file": [{"row": 1}]}, "needs a column 'fold'"),
        ({"where": {"a": "z"}}, "No row has the values that --where"),
        ({"where": {"a": "p"}, "within": {"a": "q"}}, "No row is left to test"),
        ({"merge": {"Z": "A"}}, "Unknown outcome to --merge 'Z'"),
        ({"score_by": "word"}, "Unknown --score-by"),
        ({"score_by": "type", "distinct": True}, "does not apply"),
        ({"encoding": "latin-1"}, "there is none"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(memory, options, message):
    with pytest.raises(InputError, match=message):
        memory.evaluate(**options)
