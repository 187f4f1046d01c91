"""Python, the command line, HTTP and the TiMBL port give one answer, before and after a write."""

import json
import re

import pytest
from server_support import add, classify, heard, raw

import exemplar_store

MODEL = "ib1:metric=mvdm"
SPEC = f"{MODEL},k=3"


def test_every_interface_gives_the_same_answers(launch, store, exemplar, tmp_path):
    rows = list(store.ingest("all", exemplar_store.example("german_plural.csv")).rows())[::100]
    for row in rows:
        del row["word"]
    memory = store.ingest("nouns", rows[8:])
    items = [{name: row[name] for name in row if name != "plural"} for row in rows[:8]]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    port = ("--timbl-port", 0, "--timbl-base", "nouns", "--timbl-flags", "+vdb -k3")
    server = launch(*port, "--timbl-model", MODEL)
    timbl = "http://" + server.process.stdout.readline().split()[-1]
    lines = "".join(f"classify {','.join(item.values())},?\n" for item in items)

    def agreed():
        expected = list(memory.classify(items, SPEC).records())
        for database in (store.location, server.url):
            options = ("--input", "items.jsonl", "--model", SPEC, "--format", "json")
            ran = exemplar("classify", "nouns", *options, "--db", database)
            assert json.loads(ran.out)["predictions"] == expected
        replies = [classify(server.client, model=SPEC, **item).json() for item in items]
        assert [reply["predictions"][0] for reply in replies] == expected
        with raw(timbl, lines + "exit\n") as connection:
            said = re.findall(r"CATEGORY \{(.*?)\} DISTRIBUTION \{ (.*?) \}", heard(connection))
        for (winner, votes), record in zip(said, expected, strict=True):
            counted = {name: float(count) for name, count in map(str.split, votes.split(", "))}
            assert (winner, counted) == (record["predicted"], pytest.approx(record["scores"]))
        return expected[0]["predicted"]

    assert agreed() != "new"
    add(server.client, *[items[0] | {"plural": "new"}] * 50)
    assert agreed() == "new"
