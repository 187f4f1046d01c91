"""`exemplar timbl` beside the real program."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from timbl_support import TEST, both, write_files


@pytest.fixture
def files(exemplar):
    write_files()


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
        "-f c45.train -t strange +vcs+cm",
        f"{TEST} -o named.txt +% -O results",
        f"{TEST} -dED2 -k2 -b5 -L2 -l1 -N9 +vdb -O results",
        f"{TEST} -w sections:2 --Diversify +vdi",
        f"{TEST} -mO:I2 +vmd",
        f"{TEST} -a1 -mO:N3:I2 -B2 +x +vdi+md",
        f"{TEST} -mO:I2,3 -dID +vk+di",
        f"{TEST} -k3 -dID -mM:I2 +vn+db",
        "-f folds -t cross_validate -k2 -G1 +vdb+cs+cm -O results",
        "-f padded.train -t padded.test -F Tabbed +vdb",
        "-f fixed.train -t fixed.test -F Compact -l2 --occurrences=both +vdb",
        "-f zeros.train -t zeros.test -F Sparse -N2 +vdb",
        "-f zeros.train -t zeros.test -F Sparse -N2 -mN +vdb",
        "-f c45.train -mO:I1:N3 -B2 -I base; -i base -t c45.test -mM -k2 +vdb",
        "-f c45.train -a1 -w0 -I base; -i base -t c45.test -a1",
        "-f c45.train -a1 -w3 -I base; -i base -t c45.test -a1 -w base.wgt",
        "-f c45.train -a2 -q1 -I base; -i base -t c45.test -a2 -q1 +vdb",
        "-f weighed.train -s -I base; -i base -t weighed.test -s -k2 +vdb",
    ],
)
def test_files_and_statistics_are_timbls(exemplar, timbl_program, line):
    ours, theirs = both(exemplar, timbl_program, line)
    assert theirs[1]
    assert ours == theirs


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "line",
    [
        f"{TEST} -k2 +vn+db",
        f"{TEST} -mO:I2 +vn",
        f"{TEST} -k2 -T2 +vn",
        f"{TEST} -mM +vk+di",
        "-f escaped.train -t escaped.test -k2 +vn+db+cm",
        "-f spaced.train -t spaced.test -k2 +vn+db+cs",
        "-f weighed.train -t weighed.test -s +vn+db",
    ],
)
def test_neighbours_are_timbls_but_for_a_ring_that_did_not_vote(exemplar, timbl_program, line):
    ours, theirs = both(exemplar, timbl_program, f"{line} -o out")
    assert ours[0] == theirs[0]
    items = (re.split(r"\n(?!#)", made["out"]) for _, made in (ours, theirs))
    for own, item in zip(*items, strict=True):
        assert own == item or (own == item.rpartition("\n# k=")[0] and "\n# k=1" in own)


def test_the_example_that_timbl_ships(exemplar, timbl_program):
    examples = Path("/usr/share/doc/timbl/examples")
    if not examples.is_dir():
        pytest.skip("TiMBL's examples are not installed")
    for name in ("dimin.train", "dimin.test"):
        shutil.copy(examples / name, name)
    ours, theirs = both(exemplar, timbl_program, "-f dimin.train -t dimin.test +vdb+di+cs+cm")
    assert ours == theirs


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("flags", ["", "-w3 -mO:I2"])
def test_the_table_of_features_is_timbls(exemplar, timbl_program, flags):
    def shown(report):
        return re.findall(r"^(?:Lines|DB|Number of Cl|Feats|Feature \d| +\d+ ).*", report, re.M)

    arguments = f"{TEST} {flags}".split()
    theirs = subprocess.run([timbl_program, *arguments], capture_output=True, text=True).stdout
    assert shown(exemplar("timbl", *arguments).out) == shown(theirs)
    assert not shown(exemplar("timbl", *arguments, "+vs").out)
