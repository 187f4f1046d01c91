import csv
import io
import json
from pathlib import Path

import pytest

from exemplar_store.cli.terminal import table

LEXICON = """word,onset,gender,plural
Hund,h,M,-e
Hut,h,M,-e
Hand,h,F,=Ue
Frau,f,F,-en
Flut,f,F,-en
\x1b[2J[bold]Bad,b,N,-er
"""


@pytest.fixture
def ask(exemplar):
    Path("nouns.csv").write_text(LEXICON)
    assert exemplar("ingest", "m", "nouns.csv", "--label", "word").status == 0
    return exemplar


@pytest.mark.parametrize("model", ["ib1", "aml", "ndl"])
def test_every_format_gives_the_answers_of_the_library(ask, store, model):
    expected = store["m"].classify("nouns.csv", model)
    command = ("classify", "m", "--input", "nouns.csv", "--model", model, "--format")
    whole = ask(*command, "json").json
    assert whole == {"revision": 1, "model": expected.model, "predictions": [*expected.records()]}
    origin = {"revision": 1, "model": expected.model}
    lines = map(json.loads, ask(*command, "jsonl").out.splitlines())
    assert list(lines) == [record | origin for record in whole["predictions"]]
    rows = list(csv.DictReader(io.StringIO(ask(*command, "csv").out)))
    assert [float(row["p:-e"]) for row in rows] == [p.probabilities.get("-e", 0) for p in expected]
    assert {row["model"] for row in rows} == {expected.model}


def test_pointers_are_decimal_strings(ask):
    result = ask("--format", "json", "classify", "m", "onset=f", "gender=F", "--model", "aml").json
    assert result["predictions"][0]["scores"] == {"-en": "8"}


def test_a_spreadsheet_runs_no_outcome(ask):
    ask("evaluate", "m", "--in-sample", "--predictions", "p.csv")
    rows = list(csv.DictReader(io.StringIO(Path("p.csv").read_text())))
    assert [row["observed"] for row in rows[1:3]] == ['="-e"', '="=Ue"']


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        ("ib1", ["Neighbours", "Hund", "Hut"]),
        ("aml", ["Analogical set", "Gangs", "Hund, Hut"]),
        ("ndl", ["Cues", "gender=M", "activation"]),
    ],
)
def test_an_explanation_gives_the_reasons(ask, model, shown):
    out = ask("classify", "m", "gender=M", "--model", model, "--explain").out
    assert out.startswith("Predicted: -e\nMissing: onset.\n")
    assert [part for part in shown if part not in out] == []


def test_a_label_cannot_act_on_the_terminal(ask):
    out = ask("classify", "m", "onset=b", "gender=N", "--explain").out
    assert "\\x1b[2J[bold]Bad" in out
    assert "\x1b" not in out


def test_columns_line_up_under_combining_and_wide_letters():
    rows = [["n\u0329", "1"], ["語", "22"]]
    assert table(["abc", "n"], rows, "<>") == ["  abc   n", "  n\u0329     1", "  語   22"]


def test_evaluate_has_the_promised_fields(ask):
    result = ask("evaluate", "m", "--predictions", "p.jsonl", "--format", "json").json
    lines = [json.loads(line) for line in Path("p.jsonl").read_text().splitlines()]
    assert [line["label"] for line in lines[:2]] == ["Hund", "Hut"]
    assert result["correct"] == sum(line["predicted"] == line["observed"] for line in lines) == 4
    assert result.keys() >= {"revision", "model", "n", "accuracy", "lambda", "tau"}
    assert result["confusion"]["-en"]["-en"] == 2
    assert result["seconds"].keys() == {"load", "predict"}
    assert ask("evaluate", "m").out.startswith("66.67% correct  4 of 6, leave-one-out")


def test_score_keeps_every_column(ask):
    Path("times.csv").write_text("RT,gender,onset,plural\n0512,M,h,-e\n640,F,f,s\n")
    out = ask("score", "m", "--input", "times.csv", "--format", "csv").out
    seen, new = csv.DictReader(io.StringIO(out))
    assert (seen["RT"], seen["score"], seen["rank"], seen["unknown"]) == ("0512", "2.0", "1", "")
    assert (new["score"], new["unknown"]) == ("", "s")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify mm gender=M", "Unknown memory 'mm'. Did you mean 'm'?"),
        ("classify m gendr=M", "Unknown column 'gendr'. Did you mean 'gender'?"),
        ("classify m gender", "Write it as COL=VALUE"),
        ("classify m gender=M gender=F", "given twice"),
        ("classify m", "Give either one item"),
        ("classify m --input absent.csv", "absent.csv: There is no such file"),
        ("classify m gender=M --model ib2x", "Unknown model"),
        ("classify m gender=M --explain --format csv", "CSV has no place"),
        ("classify m gender=M --as-of 7", "revisions 1 to 1, not 7"),
        ("classify m gender=M --top none", "--top is a number"),
        ("classify m gender=M --db nouns.csv", "nouns.csv is not a database"),
        ("evaluate m --loo --folds 2", "Choose one"),
        ("evaluate m --explain", "--predictions FILE.jsonl"),
        ("evaluate m --predictions p.txt", "ends in .jsonl or .csv"),
        ("evaluate m --predictions absent/p.csv", "Cannot write absent/p.csv"),
        ("evaluate m --test nouns.csv --predictions nouns.csv", "is the file being read"),
        ("evaluate m --model no --predictions nouns.csv", "Unknown model"),
        ("weights m --model aml", "has no weights"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(ask, arguments, message):
    status, out, err = ask(*arguments.split())
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert Path("nouns.csv").read_text() == LEXICON


def test_the_demo_compares_the_models_and_can_be_run_again(exemplar, store):
    out = exemplar("demo").out
    assert [part for part in ("94.43%", "90.80%", "85.55%", "Blauskungen") if part not in out] == []
    assert exemplar("demo").out == out
    assert [(len(store[name]), store[name].revision) for name in store] == [(19_590, 1)] * 2
