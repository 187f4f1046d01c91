"""The awkward cases, each on the least data that shows its rule."""

from math import exp

import pytest
from mbl_support import as_dicts

from exemplar_store.core.errors import ModelError

PLAIN = "ib1:weighting=none"


@pytest.fixture
def remember(store):
    """`remember("ab:X cd:Y")`: a letter to a feature, or with commas a longer value."""

    def ingest(text, **roles):
        rows = [[*values(row.split(":")[0]), row.split(":")[1]] for row in text.split()]
        return store.ingest("m", as_dicts(rows), **roles)

    return ingest


def values(text):
    return text.split(",") if "," in text else list(text)


def item(text):
    return {f"f{place}": value for place, value in enumerate(values(text), 1)}


def test_k_counts_distances_and_all_duplicates_vote(remember):
    memory = remember("ab:X ab:X cb:Y dd:Z")
    assert memory.classify(item("eb"), PLAIN).scores == {"X": 2, "Y": 1}
    assert memory.classify(item("eb"), f"{PLAIN},k=2").scores == {"X": 2, "Y": 1, "Z": 1}


def test_a_tie_brings_in_the_next_ring(remember):
    prediction = remember("aa:X aa:Y ab:Y bb:X bb:X").classify(item("aa"), PLAIN, explain=True)
    assert (prediction.scores, prediction.tied) == ({"X": 1, "Y": 2}, [])
    assert prediction.explanation["widened"]


def test_a_tie_that_stays_goes_to_the_commoner_outcome_by_the_first_vote(remember):
    prediction = remember("aa:X aa:Y ab:X ab:Y bb:Y").classify(item("aa"), PLAIN)
    assert (prediction.predicted, prediction.scores) == ("Y", {"X": 1, "Y": 1})
    assert prediction.tied == ["X", "Y"]


def test_a_tie_of_equally_common_outcomes_goes_to_the_first_seen(remember):
    assert remember("aa:Y aa:X").classify(item("aa"), PLAIN).predicted == "Y"


def test_votes_less_than_epsilon_apart_are_tied(remember):
    spec = "ib1:weight.f1=40,weight.f2=5,k=2,decay=exponential"
    prediction = remember("aa:X ab:Y ab:Y").classify(item("za"), spec)
    assert (prediction.predicted, prediction.tied) == ("Y", ["X", "Y"])


def test_random_ties_follow_the_seed(remember):
    memory = remember("aa:X aa:Y bb:Z")
    specs = [f"ib1:exact=true,ties=random,seed={seed}" for seed in range(12)]
    drawn = [memory.classify(item("aa"), spec).predicted for spec in specs]
    assert set(drawn) == {"X", "Y"}
    assert drawn == [memory.classify(item("aa"), spec).predicted for spec in specs]


def test_exact_matches_answer_alone_if_k_is_1_or_on_request(remember):
    memory, free = remember("aa:X ab:Y ab:Y"), "ib1:weight.f1=1,weight.f2=0"
    assert memory.classify(item("aa"), free).scores == {"X": 1}
    assert memory.classify(item("aa"), f"{free},exact=never").scores == {"X": 1, "Y": 2}
    assert memory.classify(item("aa"), f"{free},k=2").scores == {"X": 1, "Y": 2}
    assert memory.classify(item("aa"), f"{free},k=2,exact=true").scores == {"X": 1}


def test_linear_decay_is_the_same_after_a_tie(remember):
    memory, spec = remember("aa:X aa:Y ab:Y bb:X cc:X ca:Y"), f"{PLAIN},k=2,decay=linear"
    assert memory.classify([item("aa"), item("cc")], spec)[1].scores == {"X": 1}


@pytest.mark.parametrize("metric", ["overlap", "mvdm", "jeffrey", "js"])
def test_an_unseen_value_is_a_full_mismatch(remember, metric):
    prediction = remember("aa:X ab:Y").classify(item("zb"), f"{PLAIN},metric={metric}")
    assert (prediction.distance, prediction.unseen) == (1, {"f1": "z"})


def test_a_value_under_the_threshold_is_a_full_mismatch(remember):
    memory, spec = remember("aa:X bb:X bb:X"), f"{PLAIN},metric=mvdm"
    assert memory.classify(item("ab"), spec).distance == 0
    assert memory.classify(item("ab"), f"{spec},threshold=2").distance == 1


def test_a_missing_value_matches_only_a_missing_value(remember):
    memory = remember("a,:X a,b:Y a,b:Y")
    assert memory.classify({"f1": "a"}, PLAIN).scores == {"X": 1}
    assert memory.classify(item("ac"), PLAIN).distance == 1


def test_a_numeric_column_is_compared_by_number_and_the_spec_says_so(remember):
    memory = remember("a,0:X a,0:X a,10:Y", numeric="f2")
    prediction = memory.classify(item("a,8"), PLAIN)
    assert (prediction.predicted, prediction.distance) == ("Y", 0.2)
    assert "metric.f2=numeric" in prediction.model
    assert memory.classify(item("a,8"), f"{PLAIN},metric.f2=overlap").predicted == "X"
    assert memory.classify(item("a,40"), PLAIN).distance == 3


def test_a_missing_number_is_a_full_mismatch_and_leaves_the_feature_numeric(remember):
    memory = remember("a,0:X a,10:Y b,:Z", numeric="f2")
    assert memory.classify(item("a,8"), PLAIN).distance == 0.2
    assert memory.classify(item("b,8"), PLAIN).distance == 1
    assert memory.classify({"f1": "b"}, PLAIN).distance == 0


def test_a_word_among_the_numbers_makes_the_feature_fall_back_with_a_warning(remember, caplog):
    memory, spec = remember("a,10:X a,some:Y"), f"{PLAIN},metric=levenshtein,metric.f2=numeric"
    prediction = memory.classify(item("a,home"), spec, explain=True)
    assert (prediction.predicted, prediction.explanation["metrics"]["f2"]) == ("Y", "levenshtein")
    assert "'some', which is no number" in caplog.text
    with pytest.raises(ModelError, match="needs numbers"):
        memory.classify(item("a,1"), "ib1:metric=cosine")


def test_a_constant_numeric_feature_falls_back_on_overlap(remember):
    assert remember("a5:X b5:Y", numeric="f2").classify(item("a9"), PLAIN).distance == 1


def test_edit_distance_counts_characters_and_a_swap_after_the_first_as_one(remember):
    memory, spec = remember("x,abcé:X"), f"{PLAIN},metric=levenshtein"
    words = [item(f"x,{word}") for word in ("abce", "acbé", "bacé")]
    assert [prediction.distance for prediction in memory.classify(words, spec)] == [1, 1, 2]


def test_sets_are_compared_by_jaccard_and_weighted_as_wholes(remember):
    memory = remember("p_q,a:X q_p_p,a:X q_r_s,a:Y ,a:Z", sets={"f1": "_"})
    prediction = memory.classify(item("s_r_new,a"), PLAIN, explain=True)
    assert (prediction.scores, prediction.distance) == ({"Y": 1}, 0.5)
    assert prediction.explanation["neighbours"][0]["values"] == {"f1": "q_r_s", "f2": "a"}
    assert "metric.f1=jaccard" in prediction.model
    assert memory.classify(item("q_p,a"), PLAIN).scores == {"X": 2}
    assert memory.classify({"f2": "a"}, PLAIN).scores == {"Z": 1}
    assert memory.classify(item("s_r,a"), f"{PLAIN},metric.f1=overlap").distance == 1
    assert memory.weights("ib1:weighting=ig")["f1"] == 1.5
    assert [p.distance for p in memory.evaluate(PLAIN).predictions] == [0, 0, 0.75, 1]


def test_an_unseen_word_beside_a_set_keeps_its_spelling(remember):
    memory = remember("p_q,cat:X p_q,dog:Y", sets={"f1": "_"})
    words = [item("p_q,cap"), item("p_q,dig")]
    assert memory.classify(words, f"{PLAIN},metric=levenshtein").predicted == ["X", "Y"]


def test_an_exemplar_weight_divides_the_distance_and_duplicates_share_the_first(remember):
    memory = remember("aa1:X bb4:Y bb1:Y", ignore="f3")
    prediction = memory.classify(item("ac"), f"{PLAIN},exemplar_weights=f3")
    assert (prediction.scores, prediction.distance) == ({"Y": 2}, 0.5)


def test_a_tree_reports_the_depth_that_pruning_leaves(remember):
    memory = remember("aa:X ab:X ba:Y bb:Y bb:Y bc:X")
    found = memory.classify(
        [item("aa"), item("bc"), item("bb"), item("zz")], "igtree:weighting=none"
    )
    assert [(p.predicted, p.depth, p.distance) for p in found] == [
        ("X", 0, 2),
        ("X", 2, 0),
        ("Y", 1, 1),
        ("X", 0, 2),
    ]


def test_similarities_too_small_for_a_double_keep_their_proportions(remember):
    memory = remember("aa:X ab:Y ab:Y")
    faint = memory.classify(item("az"), "gcm:weighting=none,sensitivity=5000")
    assert faint.probabilities == pytest.approx({"X": 1 / 3, "Y": 2 / 3})
    clear = memory.classify(item("aa"), "gcm:weighting=none,sensitivity=200")
    assert clear.scores == pytest.approx({"X": 1, "Y": 2 * exp(-100)}, abs=0)


def test_a_set_of_outcomes_is_refused(remember):
    with pytest.raises(ModelError, match="holds sets"):
        remember("aa:X_Y", sets={"class": "_"}).classify(item("aa"))


@pytest.mark.parametrize(
    ("spec", "shown"),
    [
        ("ib1:k=2,decay=inverse", ["Neighbours", "votes  differs in", "f2=b"]),
        ("tribl:weighting=none", ["Path  f1=a"]),
        ("ib2", ["of the 3 that were stored"]),
    ],
)
def test_the_command_explains(remember, exemplar, spec, shown):
    remember("aa:X ab:Y bb:Z")
    ran = exemplar("classify", "m", "f1=a", "f2=a", "--model", spec, "--explain")
    assert all(text in ran.out for text in shown), ran.out
