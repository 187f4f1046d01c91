import json
from pathlib import Path

import pytest
from scipy import stats
from study_support import corpus, ingest

from exemplar_store import InputError

VERBS = (
    "sing sang,ring rang,cling clung,ping pinged,walk walked,link linked,drink drank,jump jumped"
)
RATED = """participant;verb;past;kind;rating
1;spling;splang;irregular;5,5
2;spling;splang;irregular;6
1;spling;splinged;regular;4
1;spling;splung;irregular;5
1;spling;went;irregular;1,25
1;frink;frank;irregular;3
1;frink;frinked;regular;6
2;frink;frinked;regular;
1;glump;glumped;regular;7
"""


@pytest.fixture
def verbs(store, tmp_path):
    (tmp_path / "rated.csv").write_text(RATED)
    rows = [dict(zip(("verb", "past"), pair.split(), strict=True)) for pair in VERBS.split(",")]
    return store.ingest("verbs", rows, derive="verb:suffix=3", inflect="verb:past")


def exact_spearman(first, second):
    def strength(shuffled, axis):
        return abs(stats.pearsonr(shuffled, stats.rankdata(second), axis=axis).statistic)

    ranks, options = [stats.rankdata(first)], {"permutation_type": "pairings"}
    exact = stats.permutation_test(ranks, strength, alternative="greater", **options)
    return stats.spearmanr(first, second).statistic, exact.pvalue


def test_forms_are_correlated_with_their_mean_ratings(verbs, tmp_path, caplog):
    result = verbs.wug(tmp_path / "rated.csv", ["aml", "ib1:k=2"], by="kind")
    assert "passed over: 1" in caplog.text
    rows = result.candidates
    assert rows[0][:5] == ("spling", "splang", "irregular", 2, 5.75)
    assert [row.candidate for row in rows if not row.possible[0]] == ["went"]
    fits = iter(result.correlations)
    for place, model in enumerate(result.models):
        for row in rows:
            forms = verbs.classify({"verb": row.item}, model).forms
            assert row.probabilities[place] == pytest.approx(forms.get(row.candidate, 0))
        for group in (None, "irregular", "regular"):
            own = [row for row in rows if group in (None, row.group)]
            series = [row.probabilities[place] for row in own], [row.rating for row in own]
            expected = (group, len(own), *stats.pearsonr(*series), *exact_spearman(*series))
            assert next(fits)[1:] == pytest.approx(expected)
    assert type(result).from_dict(json.loads(json.dumps(result.to_dict()))) == result


def test_groups_of_participants_do_not_change_the_overall_figure(verbs, tmp_path):
    plain, grouped = (
        verbs.wug(tmp_path / "rated.csv", "aml", by=by) for by in (None, "participant")
    )
    assert grouped.correlations[0] == plain.correlations[0]
    assert grouped.correlations[2] == ("aml", "2", 1, None, None, None, None)


def test_outcomes_are_candidates_too(store):
    memory = ingest(store, corpus())
    item = {"a": "p", "b": "s", "c": "v"}
    rows = [item | {"choice": name, "share": n} for n, name in enumerate(["B", "C", "Z"])]
    result = memory.wug(rows, rating="share", candidate="choice")
    assert [row[:2] for row in result.candidates] == [("p s v", name) for name in "BCZ"]
    assert result.correlations == [("ib1", None, 3, None, None, None, None)]
    assert "100% of the probabilities are 0 or 1" in result.summary()[0]
    assert "cannot produce 1 of 3" in result.summary()[1]
    twins = [row | {"wug": name} for name in "xy" for row in rows]
    assert len(memory.wug(twins, rating="share", candidate="choice", item="wug").candidates) == 6


@pytest.mark.usefixtures("verbs")
def test_the_command_draws_and_takes_a_missing_token(exemplar):
    Path("rated.csv").write_text(RATED.replace("regular;\n", "regular;NA\n"))
    asked = ["wug", "verbs", "--input", "rated.csv", "--model", "aml"]
    assert "rated.csv, line 9: 'rating' = 'NA' is not a number" in exemplar(*asked).err
    for token in ("NA", "rating:NA"):
        assert len(exemplar(*asked, "--missing", token, "--format", "json").json["candidates"]) == 7
    assert "spearman" in exemplar(*asked, "--missing", "NA", "--figures", ".").out
    assert Path("ratings.png").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"verb": "wug", "past": "wugged"}, "Name it with --rating"),
        ({"verb": "wug", "form": "wugged", "rating": 1}, "Name it with --candidate"),
        ({"verb": "wug", "past": "wugged", "rating": ""}, "has no ratings"),
        ({"past": "wugged", "rating": 1}, "'verb' or 'past' is missing"),
    ],
)
def test_ratings_that_cannot_be_used_are_refused(verbs, row, message):
    with pytest.raises(InputError, match=message):
        verbs.wug([row])
