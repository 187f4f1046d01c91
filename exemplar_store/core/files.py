"""Writing a file so that a failure leaves what was there before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from exemplar_store.core.errors import InputError

_SQLITE_MAGIC = b"SQLite format 3\0"


def check_replaceable(path: Path) -> None:
    """A slip of the keyboard must not put results in the place of a database."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: Is a directory. Name a file.")
    if path.is_file():
        with path.open("rb") as existing:
            if existing.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
                raise InputError(f"{path} is a database. Choose another name to write to.")


def same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Comparing the paths would not do: on macOS, `Test.csv` is `test.csv`."""
    try:
        return Path(one).samefile(other)
    except OSError:
        return False


@contextmanager
def replacing(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path beside the target, which takes the target's place if the block succeeds."""
    path = Path(target).resolve()
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        check_replaceable(path)
        draft.touch()
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def writing(target: str | os.PathLike[str], keep: str | None = None) -> Iterator[BinaryIO]:
    """Open a file to write, gzipped if its name says so. It must not be the input to `keep`."""
    path = Path(target)
    if keep and same_file(path, keep):
        raise InputError(f"{target} is the file being read. Choose another name to write to.")
    if path.is_fifo() or path.is_char_device():
        with path.open("wb") as file:
            yield file
        return
    with replacing(target) as draft, draft.open("wb") as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        from gzip import GzipFile

        with GzipFile(path.name, "wb", 6, file) as zipped:
            yield cast(BinaryIO, zipped)
