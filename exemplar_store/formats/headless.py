"""Formats without a header, whose columns get invented names unless `--columns` gives some."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import check_width, column_names
from exemplar_store.formats.reading import Reading, Request


@dataclass(frozen=True)
class Naming:
    """The names of a file's columns: perhaps a label, then the features, then the outcome."""

    names: list[str]
    roles: Roles
    given: bool

    @classmethod
    def of(cls, features: int, request: Request, *, label: bool = False) -> Self:
        check_width(label + features + 1)
        names = ["label"] * label + [f"f{number + 1}" for number in range(features)] + ["class"]
        if given := column_names(request.options.columns, "Correct --columns."):
            if len(given) != len(names):
                raise InputError(
                    f"--columns has {len(given)} names, but the file has {len(names)} columns: "
                    f"{'a label, ' * label}{features} features and the outcome."
                )
            names = given
        roles = Roles(outcome=names[-1], label=names[0] if label else None)
        return cls(names, roles, bool(given))

    def reading(self, batches: Iterator[Batch]) -> Reading:
        return Reading(batches, self.roles, named=self.given)
