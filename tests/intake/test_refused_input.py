"""Bad input gives one clear message and stores nothing."""

import io

import pytest

import exemplar_store
from exemplar_store import InputError, LimitError
from exemplar_store.core import limits

NOUNS = "word,gender,plural\nHaus,N,er\nFrau,F,en\n"


def refusal(ran):
    (message,) = ran.err.splitlines()
    assert (ran.status, ran.out) == (1, "")
    assert message.startswith("Error: ")
    return message


@pytest.fixture
def nouns(store, tmp_path):
    (tmp_path / "nouns.csv").write_text(NOUNS)
    return store.ingest("nouns", tmp_path / "nouns.csv", label="word")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("word,gender,plural\nTag,M,e\nKind,N\n", [], "new.csv, line 3"),
        ("word,gender,plural\nTag,M,e\nKind,N,\n", [], "line 3: 'plural' is missing"),
        ("word,gender,plural\nTag,M,e\n", ["--label", "wort"], "Did you mean 'word'"),
        ("word,gender,plural\nTag,M,e\n", ["--input-format", "cvs"], "Unknown format 'cvs'"),
        ("word,gender,plural\n", [], "no rows"),
        ("", [], "empty"),
        ("#,Exported:,2025\nword,gender,plural\nTag,M,e\n", ["--label", "word"], "--skip-lines"),
    ],
)
@pytest.mark.parametrize("name", ["nouns", "new"])
def test_a_bad_file_stores_nothing(exemplar, store, nouns, tmp_path, name, text, options, cause):
    (tmp_path / "new.csv").write_text(text)
    assert cause in refusal(exemplar("ingest", name, "new.csv", *options))
    assert (store.names(), nouns.revision) == (["nouns"], 1)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("info noun", "Did you mean 'nouns'"),
        ("forget verbs --label go", "Unknown memory 'verbs'"),
        ("forget nouns", "Say which rows"),
        ("forget nouns --where genus=N", "Unknown column 'genus'"),
        ("forget nouns --where gender=N --where GENDER=F", "twice"),
        ("forget nouns --revision 2", "revisions 1 to 1"),
        ("correct nouns --where word=Haus plural=", "needs its outcome"),
        ("correct nouns --where word=Maus plural=e", "No row has word=Maus"),
        ("alter nouns --ignore gender", "at least one feature"),
        ("alter nouns --rename gender=Word", "already a column"),
        ("alter nouns --numeric gender", "not a number"),
        ("alter nouns --add n --frequency n --set n", "cannot be numeric or the frequency"),
        ("alter nouns --missing \udce4", "not text"),
        ("info --db ~nobody-at-all/x.db", "no such home folder"),
        ("ingest nouns nouns.csv --outcome gender", "exemplar alter"),
        ("ingest nouns nouns.csv --dry-run", "--sync"),
        ("ingest nouns absent.csv", "no such file"),
        ("ingest nouns nouns.csv --skip-bad-rows nouns.csv", "the file being read"),
        ("export nouns --output exemplars.db", "is a database"),
        ("backup exemplars.db", "overwrites nothing"),
        ("copy nouns exemplars.db", "already holds"),
    ],
)
def test_a_bad_command_changes_nothing(exemplar, nouns, command, cause):
    assert cause in refusal(exemplar(*command.split()))
    assert nouns.revision == 1


def test_an_unknown_option_is_named(exemplar, nouns):
    ran = exemplar("ingest", "nouns", "nouns.csv", "--lable", "word")
    assert ran.status == 2
    assert "lable" in ran.err
    with pytest.raises(InputError, match="Did you mean 'label'"):
        nouns.add([], lable="word")


def test_a_file_that_lacks_a_feature_is_refused(nouns):
    with pytest.raises(InputError, match="no column 'gender'"):
        nouns.add(io.BytesIO(b"word,plural\nTag,e\n"))


@pytest.mark.parametrize("typed", ["1,200", "1.200", "1\u00a0200", "1'200"])
def test_thousands_are_read_only_when_the_decimal_mark_is_given(store, typed):
    rows = [{"a": "x", "n": typed, "class": "e"}]
    with pytest.raises(InputError, match="--decimal"):
        store.ingest("m", rows, frequency="n")
    decimal = "comma" if "." in typed else "point"
    assert store.ingest("m", rows, frequency="n", decimal=decimal).info().tokens == 1200


def test_piped_json_may_leave_a_feature_out(nouns):
    assert nouns.add(io.BytesIO(b'{"word": "Tag", "plural": "e"}\n')).added == 1


def test_a_narrower_file_without_names_is_not_filled_out(store):
    memory = store.ingest("m", io.BytesIO(b"a,b,c,X\n"), input_format="c4.5")
    with pytest.raises(InputError, match="3 columns with no names"):
        memory.classify(io.BytesIO(b"a,c,X\n"), input_format="c4.5")


def test_an_empty_stream_creates_nothing(store, tmp_path):
    with pytest.raises(InputError, match="no rows"):
        store.ingest("m", iter([]))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["info", "ingest m nouns.csv", "check"])
def test_a_file_that_is_no_database_is_left_alone(exemplar, tmp_path, command):
    (tmp_path / "nouns.csv").write_text(NOUNS)
    assert "not a database" in refusal(exemplar(*command.split(), "--db", "nouns.csv"))
    assert [path.read_text() for path in tmp_path.iterdir()] == [NOUNS]


@pytest.mark.parametrize(
    "command",
    [
        *("info", "check", "log m", "classify m a=b", "evaluate m", "weights m", "export m"),
        *("forget m --label x", "alter m --add x", "drop m -y", "copy m b.db", "backup b.db"),
    ],
)
def test_only_an_ingest_creates_a_database(exemplar, tmp_path, command):
    assert "no database" in refusal(exemplar(*command.split()))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://lab:hunter2@{server}/absent",
        "postgresql://lab@{server}/absent?password=hunter2",
        "postgresql://lab:a@hunter2@{server}/absent",
        "postgresql://lab:hunter2/{server}",
        "postgresql:/lab:hunter2@{server}/absent",
        " postgresql://lab:hunter2@{server}/absent",
        "mysql://lab:hunter2@{server}/absent",
        "lab:hunter2@{server}/absent",
        "dbname=absent password=hunter2",
    ],
)
def test_no_message_shows_a_password(exemplar, nouns, new_database, url):
    with new_database("postgresql") as location:
        url = url.format(server=location.rpartition("@")[2].partition("/")[0])
    for command in (["ingest", "m", "nouns.csv", "--db"], ["copy", "nouns"], ["backup"]):
        assert "hunter2" not in refusal(exemplar(*command, url))


def test_a_store_does_not_show_its_password():
    with exemplar_store.open("postgresql://lab:hunter2@127.0.0.1/db?password=hunter2") as store:
        assert "hunter2" not in f"{store!r} {store.location} {store.memory('m')!r}"


@pytest.mark.parametrize(
    ("row", "roles", "limit"),
    [
        ({f"c{n}": "x" for n in range(limits.COLUMNS)}, {}, "5,000"),
        ({"a": "_".join(map(str, range(5_001)))}, {"sets": {"a": "_"}}, "5,000"),
        ({"a": "x" * 601}, {}, "600"),
        ({"a": "x", "w": "x" * 601}, {"label": "w"}, "600"),
        ({"a": "x", "n": 10**12 + 1}, {"frequency": "n"}, "1,000,000,000,000"),
    ],
)
def test_a_row_past_a_limit_is_refused(store, row, roles, limit):
    with pytest.raises(InputError, match=limit):
        store.ingest("m", [row | {"class": "e"}], **roles)
    assert list(store) == []


def test_too_many_tokens_are_refused(store):
    memory = store.ingest("m", [{"a": "x", "n": 10**12, "class": "e"}] * 1000, frequency="n")
    with pytest.raises(LimitError, match="Scale them down"):
        memory.add({"a": "x", "n": 1, "class": "e"})
    assert memory.info().outcomes == {"e": 10**15}


def test_the_longest_values_fit_every_index(any_store):
    text = "".join(chr(0x20000 + n * 7919 % 40_000) for n in range(limits.VALUE_CHARACTERS))
    row = {"word": text, "a": text, "class": text}
    memory = any_store.ingest(text, [row], label="word", batch_key=text)
    assert list(memory.rows()) == [row]


@pytest.mark.parametrize("source", [list, iter])
def test_a_column_of_distinct_values_is_probably_a_label(store, caplog, source):
    rows = [{"word": f"w{n}", "a": n % 3, "class": n % 2} for n in range(30)]
    store.ingest("labelled", source(rows), label="word")
    assert not caplog.messages
    store.ingest("unlabelled", source(rows))
    (warning,) = caplog.messages
    assert "'word'" in warning
    assert "probably a label" in warning


@pytest.mark.parametrize(
    ("bad", "cause"),
    [({"gendr": "F", "plural": "en"}, "Row 3: Unknown column 'gendr'"), ("F,en", "Row 3 is a str")],
)
def test_a_stream_of_dicts_keeps_the_rows_before_a_bad_one(nouns, bad, cause):
    good = {"gender": "M", "plural": "e"}
    with pytest.raises(InputError, match=f"{cause}.* 2 rows of the stream are committed"):
        nouns.add(iter([good, good, bad, good]))
    assert len(nouns) == 4


def test_what_holds_no_rows_is_refused(nouns):
    with pytest.raises(InputError, match="cannot be read from a NoneType"):
        nouns.add(None)
