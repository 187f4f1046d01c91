import pytest

from exemplar_store import ConflictError


def test_a_file_cut_back_to_an_earlier_length_is_an_edit(store, tmp_path):
    file, old_copy = tmp_path / "words.csv", tmp_path / "old.csv"
    short = "onset,plural\nh,e\nf,en\n"
    old_copy.write_text(short)
    for text in (short, short + "b,er\n"):
        file.write_text(text)
        memory = store.ingest("m", file)
    assert memory.add(old_copy).already_held == 2
    file.write_text(short)
    with pytest.raises(ConflictError, match="--sync"):
        memory.add(file)
    assert memory.add(file, sync=True).forgotten == 1
