"""The files that a command line names."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from exemplar_store.core.errors import InputError
from exemplar_store.core.files import same_file, writing
from exemplar_store.formats import ReadOptions
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.source import opened

T = TypeVar("T")


class Files:
    """Never writes over a file that it has read."""

    def __init__(self) -> None:
        self._inputs: set[str] = set()

    def read(self, path: str, parse: Callable[[list[str]], T]) -> T:
        self._inputs.add(path)
        try:
            with opened(path) as source:
                blocks = Lines(source.pieces(), ReadOptions()).blocks()
                return parse([line for block in blocks for line in block.lines()])
        except InputError as error:
            message = str(error)
            if isinstance(error.__cause__, UnicodeError):
                # There is no --encoding here.
                message = message.partition(". ")[0] + ". Convert the file, as with iconv."
            raise InputError(f"{path}: {message}") from error

    def write(self, path: str, lines: Iterable[str]) -> None:
        if any(same_file(path, read) for read in self._inputs):
            raise InputError(f"{path} is a file being read. Choose another name to write to.")
        with writing(path) as file:
            file.writelines(f"{line}\n".encode() for line in lines)
