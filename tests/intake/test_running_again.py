"""Running an ingest again never doubles a lexicon by accident, and never drops a row."""

import csv
import io
import os
import random
from functools import partial

import pytest

from exemplar_store import ConflictError, InputError

HEADER = "word,gender,plural\n"
NOUNS = "Haus,N,er\nFrau,F,en\nFrau,F,en\nTag,M,e\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "nouns.csv"
    path.write_text(HEADER + NOUNS)
    return path


@pytest.fixture
def nouns(any_store, file):
    return any_store.ingest("nouns", file, label="word")


def words(memory):
    return " ".join(row["word"] for row in memory.rows())


def piped(text):
    return io.BytesIO((HEADER + text).encode())


def lines_in(path):
    return [int(row["line"]) for row in csv.DictReader(path.read_text().splitlines())]


def test_a_file_that_is_held_is_skipped_with_status_0(exemplar, file):
    exemplar("ingest", "nouns", file, "--label", "word")
    ran = exemplar("ingest", "nouns", file, "--format", "json")
    assert (ran.json["revision"], ran.json["exemplars"], ran.json["added"]) == (1, 4, 0)
    assert "4 rows that the memory already holds" in ran.err


def test_a_file_is_recognised_however_it_was_saved_or_named(nouns, tmp_path):
    other = tmp_path / "copy.tsv"
    rows = (line.split(",")[::-1] for line in (HEADER.upper() + NOUNS).split())
    other.write_text("\ufeff" + "".join("\t".join(row) + "\r\n" for row in rows))
    assert nouns.add(other).already_held == 4
    assert nouns.revision == 1


def test_a_longer_file_adds_only_its_tail(nouns, file, monkeypatch):
    monkeypatch.setattr("exemplar_store.formats.source.PIECE_BYTES", 25)
    for tail in ("Tag,M,e\n", "Tag,M,e\nKind,N,er\n"):
        file.write_text(HEADER + NOUNS + tail)
        assert nouns.add(file).added == 1
    assert words(nouns) == "Haus Frau Frau Tag Tag Kind"


@pytest.mark.parametrize(
    "edited", [NOUNS.replace("M,e", "M,s"), "Kind,N,er\n" + NOUNS, NOUNS[10:], NOUNS[:10]]
)
def test_an_edited_file_is_refused_until_again(store, file, edited):
    nouns = store.ingest("nouns", file, label="word")
    file.write_text(HEADER + edited)
    with pytest.raises(ConflictError, match=r"edited.*--sync.*--again"):
        nouns.add(file)
    assert nouns.add(file, again=True).exemplars == 4 + edited.count("\n")
    assert nouns.add(file).added == 0


def test_a_ragged_row_put_among_held_ones_is_not_passed_over(nouns, file):
    file.write_text(HEADER + "Kind,er\n" + NOUNS)
    with pytest.raises(InputError, match="line 2"):
        nouns.add(file)


def test_a_forgotten_file_goes_in_again(nouns, file, caplog):
    nouns.forget(label="Haus")
    assert nouns.add(file).added == 0
    assert "lacks 1 of the rows" in caplog.text
    nouns.forget(revision=1)
    assert nouns.add(file).added == 4


def test_a_file_whose_name_is_no_text_is_recognised(any_store, file):
    path = file.rename(file.with_name(os.fsdecode(b"H\xe4user.csv")))
    nouns = any_store.ingest("nouns", path)
    path.write_text(HEADER + NOUNS + "Kind,N,er\n")
    assert nouns.add(path).added == 1


def test_repeats_in_a_stream_or_a_list_are_data(nouns):
    nouns.add(piped(NOUNS))
    for _ in range(2):
        nouns.add([{"word": "Tag", "gender": "M", "plural": "e"}] * 2)
    assert len(nouns) == 12


def test_sync_adds_corrects_and_forgets_in_one_revision(nouns, file):
    file.write_text(HEADER + "Kind,N,er\nTag,M,s\nFrau,F,en\nHaus,N,er\n")
    plan = nouns.add(file, sync=True, dry_run=True)
    assert (plan.added, plan.corrected, plan.forgotten, nouns.revision) == (1, 1, 1, 1)
    assert [row["word"] for row in plan.rows] == ["Frau", "Tag"]
    done = nouns.add(file, sync=True)
    assert (done.added, done.corrected, done.forgotten, done.revision) == (1, 1, 1, 2)
    assert words(nouns) == "Haus Frau Tag Kind"
    assert nouns.add(file, sync=True).revision == nouns.add(file).revision == 2
    file.write_text(file.read_text() + "Bett,N,en\n")
    assert nouns.add(file).added == 1


def test_sync_corrects_by_any_key(nouns, file):
    file.write_text(HEADER + NOUNS.replace("Haus", "Kind"))
    assert nouns.add(file, sync=True, key="gender").corrected == 1
    assert words(nouns) == "Kind Frau Frau Tag"


def test_sync_with_an_empty_file_forgets_nothing(nouns, file):
    file.write_text(HEADER)
    with pytest.raises(InputError, match="no rows"):
        nouns.add(file, sync=True)
    assert len(nouns) == 4


def test_sync_warns_that_a_bad_row_counts_as_absent(nouns, file, tmp_path, caplog):
    file.write_text(HEADER + NOUNS.replace("M,e", "M"))
    assert nouns.add(file, sync=True, skip_bad_rows=tmp_path / "bad.csv").forgotten == 1
    assert "bad row counts as absent" in caplog.text


def test_a_key_alone_corrects_nothing_and_says_so(nouns, caplog):
    assert nouns.add({"word": "Tag", "plural": "s"}, key="word").added == 1
    assert "only with --sync" in caplog.text


def test_a_batch_key_makes_a_retry_safe(nouns):
    receipts = [nouns.add(piped(NOUNS), batch_key="monday") for _ in range(2)]
    assert [(r.added, r.already_held, r.revision) for r in receipts] == [(4, 0, 2), (0, 4, 2)]
    with pytest.raises(ConflictError, match="'monday' came with other rows"):
        nouns.add(piped(NOUNS[10:]), batch_key="monday")


def test_a_named_stream_resumes_after_its_bad_row(any_store):
    memory = any_store.memory("nouns")
    with pytest.raises(InputError, match=r"line 6.*4 rows of the stream are committed"):
        memory.add(piped(NOUNS + "Kind,N\nBett,N,en\n"), stream="feed")
    receipt = memory.add(piped(NOUNS + "Kind,N,er\nBett,N,en\n"), stream="feed")
    assert (receipt.already_held, receipt.added) == (4, 2)
    assert words(memory) == "Haus Frau Frau Tag Kind Bett"


@pytest.mark.parametrize("replay", [NOUNS[:10], NOUNS[10:] + NOUNS])
def test_a_stream_that_begins_otherwise_is_refused(store, replay):
    memory = store.ingest("nouns", piped(NOUNS), stream="feed")
    with pytest.raises(ConflictError, match="does not begin with the 4 rows"):
        memory.add(piped(replay), stream="feed")
    assert len(memory) == 4


@pytest.mark.parametrize("manner", [{}, {"stream": "feed"}])
def test_every_run_lists_all_the_bad_rows(store, file, tmp_path, manner):
    bad, memory = tmp_path / "bad.csv", store.memory("nouns")
    file.write_text(HEADER + "Kind,N\nBett,N,\n" + NOUNS)
    for added in (4, 0):
        receipt = memory.add(file, skip_bad_rows=bad, **manner)
        assert (receipt.added, receipt.bad_rows, lines_in(bad)) == (added, 2, [2, 3])
    file.write_text(file.read_text() + "Ohr\nOhr,N,en\n")
    assert memory.add(file, skip_bad_rows=bad, **manner).added == 1
    assert lines_in(bad) == [2, 3, 8]


def test_a_rerun_says_that_bad_rows_are_still_out(store, tmp_path, caplog):
    file = tmp_path / "sizes.csv"
    file.write_text("size,plural\n1,e\nNA,er\n")
    memory = store.ingest("sizes", file, numeric="size", skip_bad_rows=tmp_path / "bad.csv")
    assert memory.add(file, missing="NA").added == 0
    assert "lacks 1 of the rows" in caplog.text
    assert memory.add(file, missing="NA", sync=True).added == 1


def write_words(path, numbers):
    path.write_text(HEADER + "".join(f"w{n},{'FMN'[n % 3]},s\n" for n in numbers))
    return path


def test_a_list_that_was_both_edited_and_renamed_is_refused_until_again(any_store, tmp_path):
    nouns = any_store.ingest("nouns", write_words(tmp_path / "a.csv", range(900)), label="word")
    edited = write_words(tmp_path / "b.csv", range(100, 1000))
    with pytest.raises(ConflictError, match=r"b.csv seems to be a version.*--sync.*--again"):
        nouns.add(edited)
    assert nouns.add(write_words(tmp_path / "c.csv", range(800, 1200))).added == 400
    assert nouns.add(edited, again=True).added == 900


@pytest.mark.parametrize("types", [30, 300, 30_000])
def test_more_of_a_corpus_is_added_though_its_words_are_held(store, tmp_path, types):
    draw, zipf = random.Random(0), [1 / rank for rank in range(1, types + 1)]
    for part, size in enumerate((60, 300, 3000, 60)):
        file = write_words(tmp_path / f"{part}.csv", draw.choices(range(types), zipf, k=size))
        assert store.memory("tokens").add(file, label="word").added == size


def test_a_single_dict_is_a_row_to_score_too(nouns):
    row = {"gender": "F", "plural": "en"}
    assert list(nouns.score(row)) == list(nouns.score([row]))


def test_the_first_ingest_checks_its_key_and_keeps_it(any_store, file):
    with pytest.raises(InputError, match="Unknown column 'wrod'"):
        any_store.ingest("nouns", file, key="wrod")
    nouns = any_store.ingest("nouns", file, key="word")
    assert nouns.info().rules == ["--key word"]
    nouns.alter(rename={"word": "noun"})
    file.write_text(HEADER.replace("word", "noun") + NOUNS.replace("N,er", "N,s"))
    assert nouns.add(file, sync=True).corrected == 1


def test_a_former_name_is_told_the_present_one(nouns, file):
    nouns.alter(rename={"gender": "sex"})
    nouns.alter(rename={"sex": "genus"})
    for rows in (file, [{"gender": "F", "plural": "en"}]):
        for use in (partial(nouns.add, again=True), nouns.classify):
            with pytest.raises(InputError, match="'gender' has been renamed 'genus'"):
                use(rows)
