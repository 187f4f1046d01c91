"""The event files of pyndl and R's `ndl`: cues, outcomes and perhaps a frequency."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.delimited import read_table
from exemplar_store.formats.export import Task, cannot_hold, refuse, write_rows
from exemplar_store.formats.header import TITLE
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

_SEPARATOR = "_"
_RESERVED = re.compile("[_\t\r\n\ufeff]")


def read_events(lines: Lines, request: Request) -> Reading:
    options = request.options
    top = "" if options.columns else lines.first()
    names = {folded(name): name for name in options.columns or _names(top)}
    if "cues" not in names:
        raise InputError(
            "An event file begins with the header cues, outcomes and perhaps frequency. "
            f"{TITLE} If there is no header, give --columns cues,outcomes."
        )
    # pyndl knows no quoting; R quotes the header along with the rest.
    options = replace(options, quotes=options.quotes or (None if '"' in top else "none"))
    reading = read_table(lines, replace(request, options=options, known=frozenset(names)))
    cues, outcome = names.pop("cues"), names.pop("outcomes", None)
    frequency = names.pop("frequency", None)
    sets = {name: _SEPARATOR for name in (cues, outcome) if name}
    roles = Roles(outcome, frequency=frequency, ignore=tuple(names.values()), sets=sets)
    return replace(reading, roles=roles)


def _names(header: str) -> list[str]:
    """A space divides names only where nothing else does."""
    delimiter = next((mark for mark in "\t;," if mark in header), " ")
    return list(filter(None, (name.strip().strip('"') for name in header.split(delimiter))))


def write_events(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    task = Task.of(names, roles, "events")
    prefixes = _prefixes(task)
    # R wants these capitals, and pyndl does not read the header.
    target.write(b"Cues\tOutcomes\tFrequency\n" if task.frequency else b"Cues\tOutcomes\n")
    width = len(task.features)

    def line(row: Sequence[str]) -> str:
        return "\t".join([_SEPARATOR.join(filter(None, row[:width])), *row[width:]])

    for batch in batches:
        columns = [_members(batch, name, task, prefixes.get(name, "")) for name in task.columns]
        if task.frequency:
            columns.append(batch.column(task.frequency))
        write_rows(target, columns, line)


def _prefixes(task: Task) -> dict[str, str]:
    """A table's cue is `Agent=Group`. The cues of a single set keep their bare names."""
    sets = [name for name in task.features if name in task.sets]
    prefixes = {name: re.sub(r"[_\s]", ".", name) + "=" for name in task.features if [name] != sets}
    if len(set(prefixes.values())) < len(prefixes):
        raise cannot_hold("events", "columns whose names differ only in underscores and dots")
    return prefixes


def _members(batch: Batch, name: str, task: Task, prefix: str) -> Cells:
    def join(text: str) -> str:
        members = text.split(task.sets[name]) if name in task.sets else [text]
        refuse("events", name, members, _RESERVED)
        return _SEPARATOR.join(prefix + member for member in members if member)

    return batch.column(name).map(join)
