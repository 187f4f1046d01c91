"""Each text format beside the same rows as CSV, and word lists beside ready-made features."""

import random

from bench import EXEMPLAR, Result
from models import G2P

NOUNS = "german_nouns.tsv"


def _ingest(bench, file, *options):
    command = (EXEMPLAR, "ingest", "m", file, *options, "--db", "read.db")
    return bench.timed(*command, before=lambda: bench.remove("read.db"), repeats=1)


def _beside_csv(bench, memory, name, *options):
    files = []
    for kind in ("csv", name):
        files.append(f"{memory[-1]}.{kind}")
        if not (bench.folder / files[-1]).exists():
            bench.once(EXEMPLAR, "export", *memory, "--output", files[-1], "--output-format", kind)
    ours = _ingest(bench, files[1], "--input-format", name, *options)
    return _result(f"Ingest as {name}", ours, "as CSV", _ingest(bench, files[0]))


def _result(work, ours, against, other):
    limits = {"at_most": True, "megabytes": ours.megabytes, "megabyte_limit": 600}
    return Result(work, ours.seconds, against, other.seconds, 3, **limits)


def _stored(bench, name, lines, *roles):
    (bench.folder / name).write_text("".join(lines), encoding="utf-8")
    bench.once(EXEMPLAR, "ingest", "m", name, *roles, "--db", f"{name}.db")
    return "m", "--db", f"{name}.db"


def text_formats(bench):
    # Several formats reserve these signs, so they are spelled with letters.
    signs = str.maketrans({"#": "Ħ", "_": "Ø", "=": "Ɛ", "?": "Ɂ", ".": "Đ", " ": "Ŋ"})
    header, *rows = bench.lines(G2P)
    letters = _stored(bench, "letters", [header, *(row.translate(signs) for row in rows)])
    for name in ("tsv", "jsonl", "arff", "c4.5", "columns", "tabbed", "am", "events"):
        yield _beside_csv(bench, letters, name)
    yield _beside_csv(bench, letters, "sparse", "--width", "9")

    draw = random.Random(0)
    bits = (",".join(f"{draw.getrandbits(18):018b}{draw.choice('AB')}") for _ in range(500_000))
    header = ",".join(f"f{number}" for number in range(1, 19))
    switches = _stored(bench, "switches", [f"{header},class\n", *(f"{row}\n" for row in bits)])
    yield _beside_csv(bench, switches, "binary", "--width", "18")
    yield _beside_csv(bench, switches, "compact", "--width", "1")


def word_lists(bench):
    """A million distinct compounds, each made of two of the nouns."""
    _, *nouns = (line.rstrip("\n").split("\t") for line in bench.lines(NOUNS))
    draw = random.Random(0)
    lines = []
    for _ in range(1_000_000):
        first, (singular, _, gender, plural) = draw.choice(nouns)[0], draw.choice(nouns)
        lines.append(f"{first}{singular.lower()}\t{first}{plural.lower()}\t{gender}\n")
    (bench.folder / "words.tsv").write_text("".join(["word\tplural\tgender\n", *lines]), "utf-8")
    (bench.folder / "words.unimorph").write_text("".join(lines), "utf-8")
    inflect = ("--inflect", "word:plural")
    ours, other = _ingest(bench, "words.unimorph"), _ingest(bench, "words.tsv", *inflect)
    yield _result("Ingest as unimorph", ours, "as TSV", other)
    for rule, roles in (
        ("suffix=5", ()),
        ("syllables=2", ()),
        ("ngrams=3", ("--set", "word_ngrams3")),
    ):
        ours = _ingest(bench, "words.tsv", "--derive", f"word:{rule}", *inflect)
        ready = f"{rule}.tsv"
        bench.once(EXEMPLAR, "export", "m", "--db", "read.db", "--derived", "--output", ready)
        other = _ingest(bench, ready, "--label", "word", "--ignore", "plural", *roles)
        yield _result(f"Ingest with {rule} and --inflect", ours, "ready-made", other)


BENCHMARKS = [text_formats, word_lists]
