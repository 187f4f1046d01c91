"""Every method, engine and protocol against a plain reading of the definition."""

import random

import pytest
from aml_support import (
    METHODS,
    MODES,
    ROLES,
    by_definition,
    by_inclusion_and_exclusion,
    features,
    force,
    generated,
    scores_of,
    spec,
    without_entry,
)

from exemplar_store.models.am import counter, sweep

NEW_VALUES = ("a", "a", "b", "c", "", "new")


def items_for(seed, size, width):
    return [features(row) for row in generated(seed + 100, size, width, NEW_VALUES)]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_leave_one_out_is_the_definition_without_the_entry(store, monkeypatch, method, compiled):
    force(monkeypatch, method, compiled)
    for seed, (size, width) in enumerate([(14, 1), (20, 3), (16, 5), (30, 6)][: 3 + compiled]):
        rows = generated(seed, size, width)
        memory = store.ingest(f"m{seed}", rows, **ROLES)
        for mode in MODES:
            expected = [
                by_definition(without_entry(rows, place), row, **mode)
                for place, row in enumerate(rows)
            ]
            assert scores_of(memory.evaluate(spec(**mode)).predictions) == expected, (seed, mode)


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_is_the_definition_item_by_item(store, monkeypatch, method):
    force(monkeypatch, method)
    rows = generated(5, 40, 6)
    memory, items = store.ingest("m", rows, **ROLES), items_for(5, 20, 6) + rows[:5]
    items.append(dict.fromkeys(items[0], ""))
    for mode in MODES:
        expected = [by_definition(rows, item, **mode) for item in items]
        given = list(map(features, items))
        assert scores_of(memory.classify(given, spec(**mode))) == expected, mode
        assert [memory.classify(item, spec(**mode)).scores for item in given[:3]] == expected[:3]


@pytest.mark.parametrize("width", [4, 70])
def test_sql_gives_what_the_snapshot_does(any_store, width):
    values = ("a",) * width + ("b", "")
    rows = generated(6, 25, width, values)
    memory = any_store.ingest("m", rows, **ROLES)
    items = [
        *map(features, rows[:2]),
        *items_for(6, 2, width),
        dict.fromkeys(features(rows[0]), "?"),
    ]
    for mode in MODES[:8]:
        by_sql, by_snapshot = (
            list(memory.classify(items, spec(**mode), engine=engine, explain=True))
            for engine in ("sql", "snapshot")
        )
        assert by_sql == by_snapshot, mode


@pytest.mark.parametrize("width", [31, 32, 33, 61, 62, 63, 64, 65, 100, 128])
def test_widths_around_a_machine_word(store, width):
    rows = generated(width, 8, width, ("a",) * 9 + ("b", ""))
    # The first and last features decide, since a wrong shift loses one of those.
    rows[0] |= {"f0": "b"}
    rows[1] |= {f"f{width - 1}": "b"}
    memory, item = store.ingest("m", rows, **ROLES), dict.fromkeys(features(rows[0]), "a")
    for mode in MODES[::3]:
        for engine in ("sql", "snapshot"):
            found = memory.classify(item, spec(**mode), engine=engine).scores
            assert found == by_inclusion_and_exclusion(rows, item, **mode), mode
    assert scores_of(memory.evaluate("aml").predictions) == [
        by_inclusion_and_exclusion(without_entry(rows, place), row)
        for place, row in enumerate(rows)
    ]


def test_features_that_all_vary_fill_several_words(store):
    draw = random.Random(0)
    rows = [
        {f"f{n}": "b" if n % 9 == row or draw.random() < 0.1 else "a" for n in range(128)}
        | {"class": "xxxyyyzzz"[row]}
        for row in range(9)
    ]
    item = dict.fromkeys(features(rows[0]), "a")
    found = store.ingest("m", rows).classify(item, "aml").scores
    assert found == by_inclusion_and_exclusion(rows, item)


def test_the_lattice_and_the_counter_agree_on_hard_items(store, monkeypatch):
    memory = store.ingest("m", generated(7, 400, 17, "aab", "xxxxxxxy"), **ROLES)
    items = items_for(7, 6, 17)
    force(monkeypatch, "lattice")
    expected = scores_of(memory.classify(items, "aml"))
    force(monkeypatch, "counter")
    # So that the diagram outgrows its room, and calls end in the middle of one.
    monkeypatch.setattr(counter, "_FIRST_NODES", 4)
    monkeypatch.setattr(counter, "_LONGEST_CALL", 5_000)
    assert scores_of(memory.classify(items, "aml")) == expected


@pytest.mark.parametrize("method", METHODS)
def test_a_memory_of_nearly_a_quadrillion_tokens(store, monkeypatch, method):
    force(monkeypatch, method)
    rows = [row | {"n": 10**12 - n} for n, row in enumerate(generated(8, 30, 7))] * 33
    memory, items = store.ingest("m", rows, **ROLES), items_for(8, 4, 7)
    once = [row | {"n": 33 * row["n"]} for row in rows[:30]]
    for mode in (MODES[0], MODES[13]):
        expected = [by_definition(once, item, **mode) for item in items]
        for engine in ("sql", "snapshot"):
            assert scores_of(memory.classify(items, spec(**mode), engine=engine)) == expected


@pytest.mark.parametrize("method", METHODS)
def test_a_growing_memory_is_a_fresh_one(store, monkeypatch, method):
    force(monkeypatch, method)
    rows, items = generated(9, 60, 5), items_for(9, 8, 5)
    memory, held = store.ingest("m", rows[:50], **ROLES), rows[:50]

    def check(rows, **options):
        for mode in MODES[::3]:
            found = memory.classify(items, spec(**mode), engine="snapshot", **options)
            assert scores_of(found) == [by_definition(rows, item, **mode) for item in items]

    check(held)
    held = [*rows, rows[0] | {"f0": "new", "class": "fresh"}]
    memory.add(held[50:])
    check(held)
    memory.forget({"class": "z"})
    check([row for row in held if row["class"] != "z"])
    check(rows[:50], as_of=1)


def test_a_formula_joins_rows_that_differ_elsewhere(store, monkeypatch):
    force(monkeypatch, "sweep")
    rows = generated(10, 30, 4)
    result = store.ingest("m", rows, **ROLES).evaluate("aml:features=f0+f2")
    assert scores_of(result.predictions) == [
        by_definition(without_entry(rows, place), {"f0": row["f0"], "f2": row["f2"]})
        for place, row in enumerate(rows)
    ]


@pytest.mark.parametrize("cells", [1, 2, 8])
def test_a_sweep_with_fewer_cells_than_outcomes(store, monkeypatch, cells):
    force(monkeypatch, "sweep")
    monkeypatch.setattr(sweep, "_FIRST_CELLS", cells)
    rows = [row | {"class": f"o{place % 13}"} for place, row in enumerate(generated(3, 40, 5))]
    expected = [by_definition(without_entry(rows, place), row) for place, row in enumerate(rows)]
    assert max(map(len, expected)) > 2
    assert scores_of(store.ingest("m", rows, **ROLES).evaluate("aml").predictions) == expected
