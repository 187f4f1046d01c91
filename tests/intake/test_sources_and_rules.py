"""Files, frames and word lists, all the way into a memory and out again."""

import io

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import exemplar_store
from exemplar_store import InputError

AWKWARD = [
    {"word": "-en", "a": '"ta:k', "b": "NA", "note": "two\nlines", "n": "2", "class": "=1+1"},
    {"word": "", "a": "007", "b": "", "note": "a,b\tc", "n": "0", "class": "é"},
    {"word": "#", "a": "1.0", "b": "true", "note": "", "n": "1", "class": "null"},
]
ROLES = {"label": "word", "ignore": "note", "frequency": "n"}
BITS = [{"f1": "1", "f2": "0", "class": "A"}, {"f1": "0", "f2": "1", "class": "B"}] * 2


def table(header, text):
    return [dict(zip(header.split(), row.split(), strict=True)) for row in text.split(",")]


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_a_table_is_exported_and_read_back_unchanged(any_store, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    any_store.ingest("first", AWKWARD, **ROLES).export(path)
    assert list(any_store.ingest("second", path, **ROLES).rows()) == AWKWARD


@pytest.mark.parametrize(
    "name",
    ["arff", "c4.5", "columns", "tabbed", "compact", "sparse", "binary", "am", "am-nocommas"],
)
def test_a_learners_format_is_read_back_as_its_features(store, tmp_path, name):
    path, width = tmp_path / "out", {"compact": 1, "sparse": 2, "binary": 2}.get(name)
    store.ingest("first", BITS).export(path, name)
    second = store.ingest("second", path, input_format=name, width=width)
    assert [{name: row[name] for name in BITS[0]} for row in second.rows()] == BITS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("events", "cues\toutcomes\tfrequency\nh_a_n_d\thand_sg\t10\ns\tpl\t3\n"),
        ("unimorph", "go\twent\tV;PST\nwalk\twalked\tV;PST\n"),
    ],
)
def test_events_and_triples_come_out_as_they_went_in(any_store, name, text):
    file = io.BytesIO()
    any_store.ingest("m", io.BytesIO(text.encode()), input_format=name).export(file, name)
    assert file.getvalue().decode().lower() == text.lower()


def test_timbl_is_given_the_token_for_a_missing_value(store):
    file = io.BytesIO()
    store.ingest("m", table("a b class", "? x e"), missing="?").export(file, "columns")
    assert file.getvalue() == b"? x e\n"


@pytest.mark.parametrize(
    ("name", "kind", "size", "outcomes"),
    [
        ("chapter_3_commas.txt", "am", 5, 2),
        ("chapter_3_no_commas.txt", "am", 5, 2),
        ("finnverb.txt", "am", 173, 3),
        ("issue42.txt", "am", 3, 2),
        ("finnverb.arff", "arff", 173, 3),
        ("soybean.arff", "arff", 683, 19),
        ("event_file_simple.tab.gz", "events", 17, 4),
        ("event_file_multiple_cues.tab.gz", "events", 17, 4),
    ],
)
def test_the_peers_files_serve_to_train_and_test(exemplar, shared, name, kind, size, outcomes):
    file = shared / "reference" / "files" / name
    options = ["--format", "json", *["--input-format", kind] * (kind == "am")]
    receipt = exemplar("ingest", "m", file, *options).json
    assert (receipt["exemplars"], receipt["outcomes"]) == (size, outcomes)
    asked = ["evaluate", "m", "--model", "ndl"]
    tested = exemplar(*asked, "--test", file, *options).json
    in_sample = exemplar(*asked, "--in-sample", "--format", "json").json
    assert (tested["n"], tested["confusion"]) == (size, in_sample["confusion"])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_ingested_and_classified(any_store, frame):
    rows = frame({"size": [3.0, None, 2.5], "tags": [["p", "q"], ["q"], []], "class": [*"abc"]})
    memory = any_store.ingest("m", rows)
    expected = [("3", "p|q", "a"), ("", "q", "b"), ("2.5", "", "c")]
    assert [tuple(row.values()) for row in memory.rows()] == expected
    assert memory.classify(rows, "ndl").predicted == [*"abc"]


def test_numbers_sets_and_missing_tokens_are_spelled_alike_everywhere(any_store):
    rows = table("size tags class", "1.0 p;;q a,NA q b,2.50 NA c")
    memory = any_store.ingest("m", rows, numeric="size", sets={"tags": ";"}, missing="NA")
    expected = [("1", "p;q", "a"), ("", "q", "b"), ("2.5", "", "c")]
    assert [tuple(row.values()) for row in memory.rows()] == expected
    prediction = memory.classify({"size": "2,5", "tags": "NA"}, "ndl")
    assert (prediction.predicted, prediction.missing, prediction.unseen) == ("c", ["tags"], {})
    assert memory.forget({"size": "1.00", "tags": "q"}).forgotten == 1


def test_the_wug_test(exemplar):
    rules = ["--derive", "singular:suffix=5", "--inflect", "singular:plural", "--format", "json"]
    nouns = exemplar_store.example("german_nouns.tsv")
    assert exemplar("ingest", "nouns", nouns, *rules, "--ignore", "phonemes").json["outcomes"] <= 40
    wug = exemplar("classify", "nouns", "singular=Blauskung", "gender=F", "--format", "json")
    assert wug.json["predictions"][0]["form"] == "Blauskungen"
    assert exemplar("evaluate", "nouns", "--format", "json").json["accuracy"] >= 0.945


@pytest.mark.parametrize(
    ("rule", "pairs", "wugs"),
    [
        (
            "suffix=3",
            "sing sang,ring rang,walk walked,talk talked,try tried,cry cried,stop stopped",
            {"spling": "splang", "gralk": "gralked", "spry": "spried", "blop": "blopped"},
        ),
        (
            "prefix=2",
            "mtu watu,mtoto watoto,kitabu vitabu,kisu visu",
            {"mtalii": "watalii", "kikombe": "vikombe"},
        ),
    ],
)
def test_other_languages_inflect_too(any_store, rule, pairs, wugs):
    rules = {"derive": f"base:{rule}", "inflect": "base:form"}
    memory = any_store.ingest("m", table("base form", pairs), **rules)
    assert {base: memory.classify({"base": base}).form for base in wugs} == wugs


def test_a_later_rule_equals_one_given_at_first(any_store):
    rows = table("base gender form", "Haus N Häuser,Frau F Frauen,Wald M Wälder")
    rules = {"derive": ["base:suffix=2", "base:ngrams=2", "base:length"], "inflect": "base:form"}
    first, later = any_store.ingest("first", rows, **rules), any_store.ingest("later", rows)
    later.alter(label="base", **rules)
    for memory in (first, later):
        memory.alter(rename={"base": "singular"})
        memory.correct({"singular": "Frau"}, {"singular": "Maus", "form": "Mäuser"})
    assert list(later.rows(derived=True)) == list(first.rows(derived=True))
    assert later.info().outcomes == {"a>ä +er": 3}
    assert later.classify({"singular": "Laus"}, "ndl").form == "Läuser"
    assert later.check() == []


def test_segments_are_stored_for_later_rows(store):
    roles = {"derive": "ipa:suffix=1", "segments": {"ipa": "spaces"}}
    memory = store.ingest("m", [{"ipa": "k uː", "class": "e"}], **roles)
    memory.add({"ipa": "f ʁ aʊ", "class": "en"})
    assert [row["ipa_suffix1"] for row in memory.rows(derived=True)] == ["uː", "aʊ"]
    memory.alter(segments={"ipa": "graphemes"})
    assert [row["ipa_suffix1"] for row in memory.rows(derived=True)] == ["ː", "ʊ"]


def test_a_window_makes_an_exemplar_of_each_position(any_store, tmp_path):
    rules = {"window": "word:sounds=1", "segments": {"sounds": "spaces"}}
    memory = any_store.ingest("m", [{"word": "Kuh", "sounds": "k uː _"}], **rules)
    assert memory.add(io.BytesIO(b"word,sounds\nab,a p\n")).added == 2
    assert memory.classify([{"word": "Kuh"}]).predicted == ["k", "uː", "_"]
    memory.export(tmp_path / "out.csv")
    copy = any_store.ingest("copy", tmp_path / "out.csv", **rules)
    assert list(copy.rows()) == list(memory.rows())
    assert memory.forget({"word": "Kuh"}).forgotten == 3


def test_a_window_cannot_be_added_later(store):
    memory = store.ingest("m", table("word a sounds", "ab x ap"))
    with pytest.raises(InputError, match="only a new memory"):
        memory.alter(window="word:sounds=1")


def test_a_correction_changes_no_other_cell(store):
    roles = {"numeric": "size", "missing": "-99", "sets": "tags", "derive": "word:suffix=1"}
    memory = store.ingest("m", table("word size tags class", "Ohr -99.0 -99_ e"), **roles)
    memory.add(table("word size tags class", "NA 1 p_q e"), missing="NA")
    before = list(memory.rows(derived=True))
    assert [(r["word_suffix1"], r["size"], r["tags"]) for r in before] == [
        ("r", "", ""),
        ("", "1", "p_q"),
    ]
    memory.correct({"class": "e"}, {"class": "en"})
    assert list(memory.rows(derived=True)) == [row | {"class": "en"} for row in before]


def test_a_further_column_of_events_may_have_spaces_in_its_name(store):
    file = io.BytesIO(b"Cues\tOutcomes\tWord form, as typed\nh_a\thand\tHand\n")
    roles = [
        column.role for column in store.ingest("m", file, input_format="events").info().columns
    ]
    assert roles == ["feature", "outcome", "ignored"]
