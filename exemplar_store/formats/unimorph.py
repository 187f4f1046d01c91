"""UniMorph's triples: a lemma, one of its forms, and that form's features, as in V;PST."""

import re
from collections.abc import Iterator
from typing import IO

from exemplar_store.core.batch import Batch, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import column_names
from exemplar_store.formats.export import cannot_hold, refuse, write_rows
from exemplar_store.formats.grid import Grid
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

_NAMES = ["lemma", "form", "features"]
_RESERVED = re.compile("[\t\r\n\ufeff]")


def read_unimorph(lines: Lines, request: Request) -> Reading:
    names = column_names(request.options.columns, "Correct --columns.") or _NAMES
    cells = lines.first().split("\t")
    if len(names) < len(_NAMES) or len(cells) < len(_NAMES):
        raise InputError(
            "UniMorph has a lemma, a form and features on each line, with tabs between. For "
            "other columns, give --input-format tsv and name them with --columns."
        )
    if [folded(cell) for cell in cells[:2]] == _NAMES[:2]:
        lines.skip(1)  # A header, which UniMorph itself never has.
    grid = Grid(names + [""] * (len(cells) - len(names)))
    batches = grid.read(lines, lambda line: line.split("\t"), "\t")
    return Reading(batches, Roles(ignore=tuple(names[3:]), inflect=f"{names[0]}:{names[1]}"))


def write_unimorph(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    spelled = {folded(name): name for name in names}
    forms = list(map(folded, roles.inflect.split(":"))) if roles.inflect else _NAMES[:2]
    unused = {*forms, *(folded(name or "") for name in (roles.label, *roles.ignore))}
    others = [name for name in spelled if name not in unused]
    if len(others) != 1 or roles.frequency or not spelled.keys() >= set(forms):
        raise cannot_hold("unimorph", "anything but the two forms of --inflect and one feature")
    triple = [spelled[name] for name in forms + others]
    for batch in batches:
        for name in triple:
            refuse("unimorph", name, batch.column(name).texts, _RESERVED)
        write_rows(target, [batch.column(name) for name in triple], "\t".join)
