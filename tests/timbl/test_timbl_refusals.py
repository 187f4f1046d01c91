"""What `exemplar timbl` cannot follow, it refuses."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from timbl_support import TEST, write_files

from exemplar_store import InputError
from exemplar_store.timbl.conflicts import check
from exemplar_store.timbl.flags import Flags
from exemplar_store.timbl.lines import Lines
from exemplar_store.timbl.settings import Settings


@pytest.fixture
def files(exemplar):
    write_files()


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TEST} --limit 2", "'--limit' is no flag"),
        (f"{TEST} -X tree", "'-X' is no flag"),
        (f"{TEST} +vp", "Unknown +v value 'p'"),
        (f"{TEST} -k", "-k needs a value"),
        (f"{TEST} -k2 -k3", "given twice"),
        (f"{TEST} -R2,decay=linear", "is no number"),
        (f"{TEST} -a1 -k3", "IGTree cannot follow -k3"),
        (f"{TEST} -mO:N5", "from 1 to 4"),
        (f"{TEST} -w5", "no standard deviation"),
        (f"{TEST} -w folds", "folds: Line 1 should give"),
        (f"{TEST} +vcf", "needs -G"),
        (f"{TEST} -s", "Line 1 is malformed"),
        (f"{TEST} -o c45.train", "is a file being read"),
        (f"{TEST} -I own", "own exists"),
        (f"{TEST} -w own -W own", "is a file being read"),
        (f"{TEST} -w sections:sv", "no sv weight for feature 1"),
        (f"{TEST} -a1 -mM", "IGTree cannot follow -mM"),
        (f"{TEST} -a1 -dID", "IGTree cannot follow -dID"),
        (f"{TEST} -a1 +vn", "IGTree cannot follow +vn"),
        (f"{TEST} -a1 -s1", "take no exemplar weights"),
        (f"{TEST} -a2", "needs -q"),
        (f"{TEST} -q2", "no other algorithm takes it"),
        (f"{TEST} -a3", "needs -b"),
        (f"{TEST} -a3 -b9 -I base", "is not saved"),
        (f"{TEST} --sloppy", "only for -t leave_one_out"),
        (f"{TEST} -mO:N3:I2-3", "feature 3 two metrics"),
        (f"{TEST} -mO:I1-4", "ignores every feature"),
        (f"{TEST} -N3", "-N allows 3"),
        (f"{TEST} -G2:5", "Only -G1 takes a factor"),
        (f"{TEST} -L two", "-L takes a whole number"),
        ("-f c45.train -t columns.test", "in the columns format"),
        ("-f c45.train -t leave_one_out -a1", "only for IB1"),
        ("-f folds -t cross_validate -W weights", "does not go with"),
        ("-i absent -t c45.test", "There is no base"),
        ("-i own -t c45.test", "was not saved by"),
        ("-f c45.train -t binary.test", "binary.test: Line"),
        ("-f absent -t c45.test", "absent: There is no such file"),
    ],
)
def test_what_cannot_be_followed_is_one_clear_error(exemplar, line, message):
    status, _, err = exemplar("timbl", *line.split())
    assert (status, err.count("\n")) == (1, 1)
    assert message in err


@pytest.mark.parametrize("flag", [*(f"-{c}1" for c in "ceHMnpPuUVX"), "--Treeorder=DO", "--prune"])
def test_timbls_other_flags_are_refused(exemplar, flag):
    status, _, err = exemplar("timbl", *TEST.split(), flag)
    assert status == 1
    assert f"{flag!r} is no flag" in err


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (b"a,b,X\n\na,Y\n", ""),
        (b"a,b,X\n\na,,Y\n", ""),
        (b"a,b,X\n\n,,\n", ""),
        (b"a,b,..\n\na,b,.\n", ""),
        (b"a,b,X\n\n\xe9,b,Y\n", ""),
        (b"@data\na,b,X\n@,b,Y\n", "-F ARFF"),
        (b"a,b,X 1\n\na,b,Y -1\n", "-s"),
        (b"a,b,X 1\n\na,b,Y 0\n", "--occurrences=train"),
        (b"1,X\n\n3,Y\n", "-F Binary -N2"),
        (b"aabbXX\n\naabbY\n", "-l2"),
    ],
)
def test_a_line_that_timbl_would_skip_or_misread_is_named(exemplar, text, flags):
    Path("train").write_bytes(text)
    status, _, err = exemplar("timbl", "-f", "train", *flags.split())
    assert status == 1
    assert err.startswith("Error: train: Line 3 is ")
    assert "--" not in err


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
        flags = Flags.parse(["-f", "train", *arguments])
        check(flags)
        chosen = Settings(flags, 4)
        Lines(chosen)
        assert chosen.spec({}).startswith(chosen.model)
