"""A result's tables and figures as files in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from exemplar_store.core.errors import InputError
from exemplar_store.core.files import replacing
from exemplar_store.core.progress import task
from exemplar_store.reports.result import Location, Result

File = tuple[str, bytes]


def table_files(result: Result) -> Iterator[File]:
    for table in result.tables():
        yield f"{table.name}.csv", table.to_csv().encode()
        captioned = replace(table, note=result.caption(table.note))
        yield f"{table.name}.tex", captioned.to_latex().encode()


def figure_files(result: Result, formats: Iterable[str]) -> Iterator[File]:
    figures, kinds = result.figures(), [formats] if isinstance(formats, str) else list(formats)
    with task("Drawing") as advance:
        for done, figure in enumerate(figures, 1):
            for kind in dict.fromkeys(kinds):
                yield f"{figure.name}.{kind}", figure.render(kind)
            advance(done / len(figures))


def make_folder(folder: Location) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error


def write_all(folder: Location, files: Iterable[File]) -> list[Path]:
    """Write all the files or none, so that a folder never mixes two runs of a study."""
    make_folder(folder)
    paths = []
    with ExitStack() as stack:
        for name, content in files:
            paths.append(Path(folder, name))
            stack.enter_context(replacing(paths[-1])).write_bytes(content)
    return paths
