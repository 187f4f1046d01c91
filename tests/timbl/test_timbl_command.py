"""`exemplar timbl` beside the real program."""

import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exemplar_store import InputError
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.lines import Lines
from exemplar_store.timbl.settings import Settings

STYLES = {
    "c45": lambda row, n: ",".join(row),
    "dotted": lambda row, n: ", ".join(row) + ".",
    "columns": lambda row, n: " ".join(row),
    "tabbed": lambda row, n: "\t".join(row),
    "compact": lambda row, n: "".join(row),
    "counted": lambda row, n: ",".join(row) + f" {n % 3 + 1}",
    "weighed": lambda row, n: " ".join(row) + f" {n % 4 / 2 + 0.5}",
    "sparse": lambda row, n: (
        "".join(f"({p},{v})" for p, v in enumerate(row[:3], 1) if v in "abcd5") + row[-1]
    ),
    "binary": lambda row, n: (
        "".join(f"{p}," for p, v in enumerate(row[:3], 1) if v in "ab5") + row[-1]
    ),
}


def rows(size, seed):
    draw = random.Random(seed)
    for _ in range(size):
        a, b, c, d = (draw.choice(values) for values in ("abcd", "abcdefg", "12358", "xyz"))
        yield (
            a,
            b,
            c,
            d,
            draw.choice({"a": "PPPQ", "b": "QQR"}.get(a, "RS" if d == "x" else "PQRSS")),
        )


@pytest.fixture
def files(exemplar):
    for style, spell in STYLES.items():
        for name, size, seed in (("train", 300, 0), ("test", 60, 1), ("more", 80, 2)):
            lines = (spell(row, number) + "\n" for number, row in enumerate(rows(size, seed)))
            Path(f"{style}.{name}").write_text("".join(lines))
    header = "".join(f"@attribute {name} string\n" for name in "abcde")
    for name in ("train", "test"):
        Path(f"arff.{name}").write_text(
            f"@relation r\n{header}@data\n{Path(f'c45.{name}').read_text()}"
        )
    Path("folds").write_text("c45.train\nc45.test\nc45.more\n")
    Path("own").write_text("1 0.5\n2 0.125\n3 0.3\n4 1\n")
    sections = {"gr": "1\t1\n2\t1\n3\t1\n4\t1", "ig": "1\t3\n2\tIgnore\n3\t1\n4\t2.5"}
    text = (f"# {name}\n# Fea.\tWeight\n{lines}\n#\n" for name, lines in sections.items())
    Path("sections").write_text("".join(text))


def written_by(run):
    """The statistics that a run prints, and the files that it makes."""
    before = set(Path().iterdir())
    report = run()
    made = {path.name: path.read_text() for path in set(Path().iterdir()) - before}
    for name in made:
        Path(name).unlink()
    return re.findall(
        r"^(?:overall|F-Score|AUC,|class  \|| +\S+ \|| {8}[ -]).*", report, re.M
    ), made


def both(exemplar, timbl_program, line):
    def ours():
        ran = exemplar("timbl", *line.split())
        assert ran.status == 0, ran.err
        return ran.out

    command = [timbl_program, *line.split()]
    theirs = written_by(lambda: subprocess.run(command, capture_output=True, text=True).stdout)
    return written_by(ours), theirs


TEST = "-f c45.train -t c45.test"


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "line",
    [
        f"{TEST} +% +vcs+cm",
        f"{TEST} -k 3 +v db+di -w 2 -o named +vas",
        f"{TEST} -mM:N3:I2 -L2 -B3 -k2 -dED:0.5:2 +x +vdb+di --clones=2",
        f"{TEST} -mJ:O1-2,4 -w x2 -dID -k3 +vdb",
        f"{TEST} -mS -wsv -k2 +vdb+di",
        f"{TEST} -k3 -G +vcf+db+md",
        f"{TEST} -k2 -G1:0.5 +vdb",
        f"{TEST} -k2 -G2 +vdb",
        f"{TEST} -k4 --Beam=2 +vdb",
        f"{TEST} -w own +vdi",
        f"{TEST} -w sections:ig -k2 +vdi",
        f"{TEST} -T1 +vdb",
        f"{TEST} -a1 +D +vdb+di+md",
        f"{TEST} -a TRIBL -q2 -k2 +vdb+md",
        f"{TEST} -a3 -b50 +vdb",
        f"{TEST} -a4 +vdb+di",
        "-f c45.train -t leave_one_out -mM -k3 +vdb +%",
        "-f c45.train -t leave_one_out --sloppy=true +vdi",
        "-f folds -t cross_validate",
        "-f dotted.train -t dotted.test",
        "-f columns.train -t columns.test",
        "-f tabbed.train -t tabbed.test -F Tabbed",
        "-f compact.train -t compact.test -l1",
        "-f sparse.train -t sparse.test -F Sparse -N3",
        "-f binary.train -t binary.test -F Binary -N3",
        "-f arff.train -t arff.test -F ARFF",
        "-f counted.train -t c45.test --occurrences=train +vdb",
        "-f counted.train -t counted.test --occurrences=both +vdb",
        "-f weighed.train -t weighed.test -s -k2 +vdb+di",
        "-f weighed.train -t columns.test -s1 -k2",
        "-f weighed.train -t weighed.test -s0 -k2 +vdi",
        "-f c45.train -mO:I2:N3 -W weights",
    ],
)
def test_files_and_statistics_are_timbls(exemplar, timbl_program, line):
    ours, theirs = both(exemplar, timbl_program, line)
    assert theirs[1]
    assert ours == theirs


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("flags", ["+vn+db", "-mO:I2 +vn", "-mM +vk+di"])
def test_neighbours_are_timbls_in_another_order(exemplar, timbl_program, flags):
    made = both(exemplar, timbl_program, f"{TEST} -k2 {flags} -o out")
    for ours, theirs in zip(*(re.split(r"\n(?=\w)", run[1]["out"]) for run in made), strict=True):
        if "# k=3" not in ours:
            # TiMBL also lists a ring that failed to break a tie.
            theirs = theirs.partition("# k=3")[0]
        assert sorted(ours.splitlines()) == sorted(theirs.splitlines())


def test_the_example_that_timbl_ships(exemplar, timbl_program):
    examples = Path("/usr/share/doc/timbl/examples")
    if not examples.is_dir():
        pytest.skip("TiMBL's examples are not installed")
    for name in ("dimin.train", "dimin.test"):
        shutil.copy(examples / name, name)
    ours, theirs = both(exemplar, timbl_program, "-f dimin.train -t dimin.test +vdb+di+cs+cm")
    assert ours == theirs


@pytest.mark.usefixtures("files")
def test_a_saved_base_answers_as_its_file_does(exemplar):
    exemplar("timbl", *TEST.split(), "-k2", "-o", "direct")
    for _ in range(2):
        assert exemplar("timbl", "-f", "c45.train", "-I", "base").status == 0
    exemplar("timbl", "-i", "base", "-t", "c45.test", "-k2", "-o", "saved")
    assert Path("saved").read_text() == Path("direct").read_text()
    assert exemplar("info", "timbl", "--db", "base", "--format", "json").json["exemplars"] == 300
    assert not Path("exemplars.db").exists()


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TEST} --limit 2", "'--limit' is no flag"),
        (f"{TEST} -X tree", "'-X' is no flag"),
        (f"{TEST} +vp", "Unknown +v value 'p'"),
        (f"{TEST} -k", "-k needs a value"),
        (f"{TEST} -k2 -k3", "given twice"),
        (f"{TEST} -k2,decay=linear", "is no number"),
        (f"{TEST} -a1 -k3", "Unknown igtree option 'k'"),
        (f"{TEST} -mO:N5", "from 1 to 4"),
        (f"{TEST} -w5", "no standard deviation"),
        (f"{TEST} -w folds", "no gr weight for feature 1"),
        (f"{TEST} +vcf", "needs -G"),
        (f"{TEST} -s", "has no number after it"),
        (f"{TEST} -o c45.train", "is a file being read"),
        (f"{TEST} -I own", "own exists"),
        ("-f c45.train", "nothing to do"),
        ("-f c45.train -t binary.test", "binary.test, line"),
        ("-f absent -t c45.test", "Cannot read absent"),
    ],
)
def test_what_cannot_be_followed_is_one_clear_error(exemplar, line, message):
    status, _, err = exemplar("timbl", *line.split())
    assert (status, err.count("\n")) == (1, 1)
    assert message in err


@settings(max_examples=400)
@given(
    st.lists(
        st.builds(
            str.__add__,
            st.sampled_from(["", "+", "-", "-m", "-d", "-w", "-a", "+v", "-G", "--Beam=", "-k"]),
            st.text("OMIEDNvx0129:,-+ ", max_size=7),
        ),
        max_size=3,
    )
)
def test_any_flags_give_a_spec_or_a_clear_error(arguments):
    with suppress(InputError):
        chosen = Settings(Flags.parse(arguments), 4)
        Lines(chosen)
        assert chosen.spec({}, None).startswith(chosen.model)
