"""Any mix of writes leaves a memory equal to a plain list of the rows that survive."""

import io
import json
from collections import Counter
from itertools import count, product

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import exemplar_store
from exemplar_store.store import caching, firsts, reindexing, tallies

CHOICES = {
    "word": ["", "Haus", "Wald", "Maus"],
    "a": ["", "x", "y", "z"],
    "b": ["", "x", "é", "NA"],
    "tags": ["", "p", "p_q", "q_p", "r_r"],
    "note": ["", 'a "b"', "old"],
    "n": ["0", "1", "1", "2", "7"],
    "class": ["e", "er", "s"],
}
ROLES = {
    "outcome": "class",
    "label": "word",
    "ignore": "note",
    "frequency": "n",
    "sets": {"tags": "_"},
}
ITEMS = [{"a": "x", "b": "é", "tags": "p"}, {"a": "z", "b": "new", "tags": "q_r"}, {}]

rows = st.fixed_dictionaries({name: st.sampled_from(texts) for name, texts in CHOICES.items()})
batches = st.lists(rows, min_size=1, max_size=8)
cells = st.sampled_from([(name, text) for name, texts in CHOICES.items() for text in texts])
names = (f"memory{number}" for number in count())


def members(name, cell):
    return set(filter(None, cell.split("_") if name == "tags" else [cell]))


def matches(row, name, text):
    return row[name] == text or text in members(name, row[name])


def recount(held, features, outcome):
    """NDL's matrices N and M, by their definitions."""
    cue_outcome, cue_cue = Counter(), Counter()
    for row in held:
        cues = [f"{name}={text}" for name in features for text in members(name, row[name])]
        cue_outcome.update({(cue, row[outcome]): int(row["n"]) for cue in cues})
        cue_cue.update(dict.fromkeys(product(cues, cues), int(row["n"])))
    return {"cue-outcome": +cue_outcome, "cue-cue": +cue_cue}


def exported_counts(memory, kind, **when):
    file = io.BytesIO()
    memory.export(file, "jsonl", counts=kind, **when)
    records = (json.loads(line).values() for line in file.getvalue().splitlines())
    return {(cue, other): int(frequency) for cue, other, frequency in records}


def answers(memory, **options):
    """All that the three models say, with the outcomes in their order."""
    found = []
    for model in ("ib1:features=a+b,k=2", "aml:features=a+b", "ndl"):
        for p in memory.classify(ITEMS, model, **options):
            scores = pytest.approx(list(p.scores.values()), abs=1e-8)
            found.append((model, p.predicted, p.tied, p.fallback, p.unseen, [*p.scores], scores))
    return found


def plain(found):
    return [(*answer[:-1], answer[-1].expected) for answer in found]


class Memories(RuleBasedStateMachine):
    def __init__(self, location, scratch):
        super().__init__()
        self.location, self.scratch, self.name = location, scratch, next(names)
        self.store, self.other = exemplar_store.open(location), exemplar_store.open(location)
        self.reader = self.other.memory(self.name)
        self.held = []
        """For each row: the revision that added it, an identity for this version, and its cells."""
        self.note_is_feature = False
        self.history, self.erased, self.versions = {}, set(), count()

    def teardown(self):
        self.store.close()
        self.other.close()

    @property
    def memory(self):
        return self.store.memory(self.name)

    @property
    def rows(self):
        return [row for _, _, row in self.held]

    def wrote(self, receipt, added=()):
        self.held += [(receipt.revision, next(self.versions), row) for row in added]
        assert receipt.exemplars == len(self.held)
        self.history[receipt.revision] = (list(self.held), self.note_is_feature)

    @initialize(batch=batches)
    def create(self, batch):
        self.wrote(self.memory.add(batch, **ROLES), batch)

    @rule(batch=batches)
    def add(self, batch):
        self.wrote(self.memory.add(batch), batch)

    @rule(cell=cells, purge=st.booleans())
    def forget(self, cell, purge):
        kept = [held for held in self.held if not matches(held[2], *cell)]
        assert self.memory.forget(dict([cell]), dry_run=True).forgotten == len(self.held) - len(
            kept
        )
        self.held = kept
        self.wrote(self.memory.forget(dict([cell]), purge=purge))
        if purge:
            alive = {version for _, version, _ in kept}
            self.erased |= {
                revision
                for revision, (held, _) in self.history.items()
                if any(version not in alive for _, version, _ in held)
            }

    @rule(data=st.data())
    def forget_a_revision(self, data):
        revision = data.draw(st.sampled_from(list(self.history)))
        self.held = [held for held in self.held if held[0] != revision]
        self.wrote(self.memory.forget(revision=revision))

    @precondition(lambda self: self.held)
    @rule(data=st.data(), name=st.sampled_from(list(CHOICES)), change=cells)
    def correct(self, data, name, change):
        text = data.draw(st.sampled_from(self.rows))[name]
        for place, (revision, _, row) in enumerate(self.held):
            if matches(row, name, text):
                self.held[place] = (revision, next(self.versions), row | dict([change]))
        self.wrote(self.memory.correct({name: text}, dict([change])))

    @rule(data=st.data(), batch=batches)
    def sync(self, data, batch):
        wanted = [row for row in self.rows if data.draw(st.booleans())] + batch
        come, gone = list(wanted), []
        for place, (_, _, row) in enumerate(self.held):
            come.remove(row) if row in come else gone.append(place)
        for place in gone:
            revision, _, old = self.held[place]
            new = next((row for row in come if row["word"] == old["word"] != ""), None)
            self.held[place] = new and (revision, next(self.versions), come.pop(come.index(new)))
        self.held = list(filter(None, self.held))
        self.wrote(self.memory.add(wanted, sync=True), come)

    @rule()
    def alter(self):
        self.note_is_feature ^= True
        self.wrote(self.memory.alter(**{"feature" if self.note_is_feature else "ignore": "note"}))

    @rule()
    def reopen(self):
        self.store.close()
        self.store = exemplar_store.open(self.location)

    @rule(data=st.data())
    def ask_the_past(self, data):
        revision = data.draw(st.sampled_from(list(self.history)))
        if revision in self.erased:
            with pytest.raises(exemplar_store.InputError, match="purged"):
                self.reader.info(as_of=revision)
        else:
            self.compare(*self.history[revision], ["snapshot"], as_of=revision)

    @rule()
    def ask(self):
        self.compare(self.held, self.note_is_feature, ["sql", "snapshot"])

    def compare(self, held, note_is_feature, engines, **when):
        rows = [row for _, _, row in held]
        assert list(self.reader.rows(**when)) == rows
        features = ["a", "b", "tags", *["note"] * note_is_feature]
        for kind, expected in recount(rows, features, "class").items():
            assert exported_counts(self.reader, kind, **when) == expected
        if any(row["n"] != "0" for row in rows):
            roles = ROLES | ({"ignore": ()} if note_is_feature else {})
            expected = answers(self.scratch.ingest(next(names), rows, **roles))
            for engine in engines:
                assert plain(answers(self.reader, engine=engine, **when)) == expected

    @invariant()
    def holds_the_list(self):
        assert list(self.memory.rows()) == self.rows
        assert self.memory.check() == []


@pytest.fixture
def small_thresholds(monkeypatch):
    """Send a few rows down the paths that a large memory takes."""
    monkeypatch.setattr(caching, "_FEW_COUNTS", 0)
    monkeypatch.setattr(firsts, "_LOOK_AHEAD", 2)
    monkeypatch.setattr(reindexing, "_LEAST_ROWS", 5)
    monkeypatch.setattr(tallies, "_VALUES_AT_ONCE", 20)
    monkeypatch.setattr("exemplar_store.core.limits.BATCH_CELLS", 70)


def test_a_memory_equals_a_list_of_its_surviving_rows(database, store, small_thresholds):
    run_state_machine_as_test(
        lambda: Memories(database, store),
        settings=settings(
            max_examples=8,
            stateful_step_count=20,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_pieces_and_databases_make_no_difference(new_database, store):
    with new_database("postgresql") as location, exemplar_store.open(location) as other:

        @settings(max_examples=10, phases=[Phase.generate])
        @given(st.lists(batches, min_size=2, max_size=5))
        def agree(pieces):
            pieces[0][0]["n"] = "1"
            whole = store.ingest(next(names), [row for piece in pieces for row in piece], **ROLES)
            for pieced in (store.memory(next(names)), other.memory(next(names))):
                for piece in pieces:
                    pieced.add(piece, **ROLES)
                assert list(pieced.rows()) == list(whole.rows())
                assert plain(answers(pieced)) == answers(whole)
                for kind in ("cue-outcome", "cue-cue"):
                    expected = exported_counts(whole, kind)
                    assert [*exported_counts(pieced, kind).items()] == [*expected.items()]

        agree()
