import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import port_client
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from port_client import connected, transcript
from support import lacking
from timbl_support import rows

import exemplar_store
from exemplar_store import ExemplarError
from exemplar_store.server import timbl
from exemplar_store.timbl.dialogues import DIALOGUES
from exemplar_store.timbl.sessions import Bases

NAMES = ["a", "b", "c", "d", "class"]
TESTS = [",".join(row) for row in rows(25, 1)] + ["new,new,1,x,?", "new,new,new,new,?"]
# After a tie, TiMBL stops applying -dIL.
SETS = ["+vdb+di", "-k3 -dID", "-G0", "-L3 -G2", "-k1 -dZ +x", "-x -vdi -k2 -dED:2 -G1:0.5"]
STARTS = {
    "": ("ib1", ""),
    "-mM -k2 +vmd+cf -G": ("ib1:metric=mvdm", "-k2 +vmd+cf -G"),
    "-a4 -mO:I2": ("tribl2:features=.-b", ""),
}


@pytest.fixture
def memory(store):
    return store.ingest("one", [dict(zip(NAMES, row, strict=True)) for row in rows(200, 0)])


@contextmanager
def serving(store, protocol="line", **options):
    listener = socket.create_server(("127.0.0.1", 0), backlog=200)
    with timbl.listening(listener, Bases(store.memory, store.names, **options), protocol):
        yield listener.getsockname()[1]


@pytest.fixture
def peer(tmp_path):
    """timblserver listens on every address, so it gets a network of its own."""
    apart = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    if not (shutil.which("timblserver") and shutil.which("unshare")) or subprocess.call(
        [*apart, "ip link set lo up"]
    ):
        lacking("there is no timblserver, or no network namespace for it")
    (tmp_path / "train").write_text("".join(",".join(row) + "\n" for row in rows(200, 0)))

    def replies(protocol, flags, *script):
        config = f'port=7000\nprotocol={protocol}\n[[experiments]]\none="-f train {flags}"\n'
        (tmp_path / "config").write_text(config)
        command = [*apart, 'ip link set lo up && "$0" "$1"', sys.executable, port_client.__file__]
        given = json.dumps(script).encode()
        return json.loads(subprocess.check_output(command, input=given, cwd=tmp_path, timeout=60))

    return replies


@pytest.mark.parametrize("flags", STARTS)
def test_the_line_protocol_is_timblservers(store, memory, peer, flags):
    lines = ["c a,a,1,x,?", "base two", "BASE one", "# a note", "foo bar", "classify a,b"]
    for change in ["", *SETS]:
        lines += [f"set {change}", *(f"c {row}" for row in TESTS)]
    lines += ["b one", f"c {TESTS[0]}", "exit"]
    model, own = STARTS[flags]
    with serving(store, model=model, flags=own) as port:
        assert transcript(port, 2, lines) == peer("tcp", flags, 2, lines)


def rounded(reply):
    return json.loads(reply, parse_float=lambda text: round(float(text), 9))


def requests(*commands):
    return [
        json.dumps({"command": name, "params" if isinstance(given, list) else "param": given})
        for name, given in commands
    ]


def test_the_json_protocol_is_timblservers(store, memory, peer):
    commands = [("classify", TESTS[0]), ("base", "two"), ("base", "one"), ("show", "weights")]
    commands += [("classify", ["a,b", TESTS[0]]), ("classify", TESTS[:1]), ("classify", [])]
    for change in SETS:
        commands += [("set", change), ("classify", TESTS), ("classify", TESTS[3])]
    lines = requests(*commands, ("foo", ""), ("show", "x"), ("exit", ""))
    with serving(store, "json", flags="+vcf+md -G") as port:
        ours = list(map(rounded, transcript(port, 1, lines)))
    assert ours == list(map(rounded, peer("json", "+vcf+md -G", 1, lines)))


def test_neighbours_and_settings_are_timblservers(store, memory, peer):
    lines = ["base one", "set +vn+db -k2 -dED:2:3", *(f"c {row}" for row in TESTS[:9]), "query"]
    with serving(store) as port:
        *ours, our_status = transcript(port, 2, lines)
    *theirs, their_status = peer("tcp", "", 2, lines)
    # The vectors of one ring come in another order.
    assert [sorted(r.split("\n")) for r in ours] == [sorted(r.split("\n")) for r in theirs]
    (own,) = set(our_status.split("\n")) - set(their_status.split("\n"))
    assert own.startswith("MODEL                : ib1:k=2,")

    lines = requests(("base", "one"), ("set", "+vn+db"), ("classify", TESTS[0]))
    with serving(store, "json") as port:
        assert rounded(transcript(port, 1, lines)[-1]) == rounded(peer("json", "", 1, lines)[-1])


@pytest.mark.parametrize("model", ["ib1:k=2", "aml", "ndl"])
def test_the_port_answers_as_python_does(store, memory, model):
    items = [dict(zip(NAMES[:4], row.split(","), strict=False)) for row in TESTS]
    expected = [f"CATEGORY {{{p}}}\n" for p in memory.classify(items, model).predicted]
    with serving(store, model=model, only="one") as port:
        for separator in ",\t ":
            lines = [f"classify {row.replace(',', separator)}\r" for row in TESTS]
            assert transcript(port, 1, lines)[1:] == expected


def test_a_connection_follows_the_memory(store, memory):
    with serving(store, only="one") as port, connected(port) as ask:
        assert ask() == "Welcome to the Timbl server.\n"
        assert len({ask("c p,q,r,s,?") for _ in range(6)}) == 1
        memory.add([dict(zip(NAMES, [*"pqrs", "two\nlines"], strict=True))])
        assert ask("c p,q,r,s,?") == "CATEGORY {two\\nlines}\n"
        memory.alter(rename={"a": "z"}, add="e")
        assert "(4 vs. 5)" in ask("c p,q,r,s,?")
        assert ask("c p,q,r,s,,?") == "CATEGORY {two\\nlines}\n"
        store.drop("one")
        assert ask("c p,q,r,s,,?").startswith("ERROR { Unknown memory")


def test_a_word_list_takes_words(store):
    words = [{"word": "Zeitung", "plural": "en"}, {"word": "Auto", "plural": "s"}]
    store.ingest("nouns", words, derive="word:suffix=2")
    with serving(store, only="nouns") as port:
        assert transcript(port, 1, ["c Foto,?"])[1] == "CATEGORY {s}\n"


def test_bad_lines_get_an_error_and_change_nothing(store, memory):
    with serving(store, only="one", flags="+vdb") as port, connected(port) as ask:
        ask()
        before = ask(f"c {TESTS[-1]}")
        assert ask("") == "SKIP ''\n"
        for line in (b"c \xff", "c", "c \0,a,a,a,?", "add a,a,1,x,P"):
            assert ask(line).startswith("ERROR {")
        for flags in ("-k3 -w2", "-k0", "-k3 +vk", "-dXX", "+vcf", "-f /etc/hosts"):
            assert ask(f"set {flags}", 2).endswith(f"ERROR {{ set options failed: {flags}}}\n")
        assert ask(f"c {TESTS[-1]}") == before


def test_the_limits_of_the_port(store, memory, monkeypatch):
    monkeypatch.setattr(timbl, "CONNECTIONS", 2)
    monkeypatch.setattr(timbl, "LINE_BYTES", 50)
    with serving(store, only="one") as port, ExitStack() as stack:
        first, second, third = (stack.enter_context(connected(port)) for _ in range(3))
        assert third(lines=2) == "Maximum connections exceeded.\ntry again later...\n"
        assert "no line of over" in first("c " + "x" * 49, 2)
        assert "no HTTP" in second("POST / HTTP/1.1", 2)
        assert first() == second() == ""


def test_any_line_gives_a_reply_or_a_clear_error(tmp_path):
    pieces = ["c", "set", "q", "base", "-k", "-d", "ED", "-G", "-L", "+v", "+x", "--Beam=", "e9"]
    pieces += ["n", "db", "cf", "md", *"012.a,:"]
    text = st.lists(st.sampled_from([*pieces, " ", " "]) | st.text(max_size=2)).map("".join)
    values = st.none() | st.integers() | text | st.lists(text | st.none(), max_size=2)
    names = st.sampled_from(["classify", "set", "show", "base"])
    objects = st.fixed_dictionaries(
        {"command": names}, optional={"param": values, "params": values}
    )
    lines = st.one_of(
        text, text.map("set ".__add__), objects.map(json.dumps), st.just("c a,b,1,x,?")
    )

    @settings(max_examples=150)
    @given(st.sampled_from(sorted(DIALOGUES)), st.sampled_from(["ib1", "aml"]), st.lists(lines))
    def check(protocol, model, said):
        dialogue = DIALOGUES[protocol](Bases(store.memory, store.names, model, only="one"))
        for line in said:
            try:
                assert dialogue.reply(line).endswith(b"\n")
            except ExemplarError as error:
                assert dialogue.fault(str(error)).count(b"\n") == 1  # noqa: PT017

    with exemplar_store.open(tmp_path / "db") as store:
        store.ingest("one", [dict(zip(NAMES, row, strict=True)) for row in rows(20, 0)])
        check()
