"""What differs on macOS and Windows, as far as Linux can show it."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "evaluate words --test items.csv --predictions other.csv",
        "timbl -f items.csv -t items.csv -o other.csv",
    ],
)
def test_an_input_is_not_overwritten_under_another_name(command, exemplar, store, tmp_path):
    """A hard link stands for the name in another letter case."""
    (tmp_path / "items.csv").write_bytes(b"gender,plural\nF,en\nM,e\n")
    (tmp_path / "other.csv").hardlink_to(tmp_path / "items.csv")
    store.ingest("words", tmp_path / "items.csv")
    assert "file being read" in exemplar(*command.split()).err


def test_a_narrow_code_page_loses_no_letter(store):
    store.ingest("words", [{"gender": "F", "plural": "ŋ"}])
    command = [sys.executable, "-m", "exemplar_store", "classify", "words", "gender=F"]
    settings = os.environ | {"PYTHONIOENCODING": "cp1252", "EXEMPLAR_DB": store.location}
    assert rb"\u014b" in subprocess.check_output(command, env=settings)
    assert "ŋ".encode() in subprocess.check_output([*command, "--format", "csv"], env=settings)
