"""The pointers of Algorithm::AM, Weka and a separate exact counter, digit for digit."""

import csv
import json

import pytest
from aml_support import force, spec

FILES = {"ch3": 6, "xplural": 14, "finnverb": 14, "soybean": 8, "audiology": 8}


def model_of(path):
    counting, nulls, given, *missing = path.name.split(".")[1].split("-")
    nulls = missing[0].removeprefix("missing_") if missing else nulls
    return spec(
        counting=counting,
        nulls={"nulls_excl": "exclude", "nulls_incl": "value"}.get(nulls, nulls),
        given="exclude" if given == "given_excl" else "include",
    )


def check(memory, path):
    result = memory.evaluate(model_of(path), in_sample="given_self" in path.name, top="all")
    expected = [json.loads(line)["pointers"] for line in path.read_text().splitlines()]
    found = [record["scores"] for record in result.predictions.records()]
    assert found[: len(expected)] == expected, path.name


@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, None) for name in FILES),
        *((name, method) for name in ("xplural", "finnverb") for method in ("counter", "sweep")),
    ],
)
def test_every_reference_file(shared, store, monkeypatch, name, method):
    folder = shared / "reference" / "aml"
    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        # Without their labels, since the peers hold out one row where we hold out its entry.
        rows = [{k: v for k, v in row.items() if k != "label"} for row in csv.DictReader(file)]
    memory = store.ingest(name, rows, missing="=")
    if method:
        force(monkeypatch, method)
    paths = sorted(folder.glob(f"{name}.*.jsonl"))
    assert len(paths) == FILES[name]
    for path in paths:
        check(memory, path)


def test_wekas_german_plurals(shared, store):
    memory = store.ingest("plurals", shared / "data" / "german_plural.csv", label="word")
    check(memory, shared / "reference/aml/german_plural.quadratic-nulls_incl-given_incl.jsonl")


@pytest.mark.parametrize("engine", ["sql", "snapshot"])
def test_two_soybeans_of_26_features(shared, store, engine):
    lines = (shared / "reference/files/issue42.txt").read_text().splitlines()
    item, *rows = (
        {f"f{place}": value for place, value in enumerate(values.split())} | {"class": outcome}
        for outcome, values, _ in (line.split(",") for line in lines)
    )
    scores = store.ingest("m", rows).classify(item, "aml", engine=engine).scores
    assert sum(scores.values()) == 327_680
