"""The columns of a memory and the role of each."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from exemplar_store.core.batch import folded
from exemplar_store.core.errors import InputError, unknown


class Role(StrEnum):
    FEATURE = "feature"
    OUTCOME = "outcome"
    LABEL = "label"
    FREQUENCY = "frequency"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Column:
    id: int
    """Stays the same when the column is renamed."""
    name: str
    role: Role
    numeric: bool = False
    separator: str | None = None
    """Set where a cell holds several values."""
    missing: tuple[str, ...] = ()
    segments: str | None = None
    derived: bool = False
    """Made by a rule, and so never read from a source."""
    optional: bool = False
    """Added later, so sources in the earlier layout may lack it."""
    key: bool = field(default=False, compare=False)
    """Tells `--sync` which rows are corrections, in the label's stead."""
    former: tuple[str, ...] = field(default=(), compare=False)
    """Its earlier names."""

    def members(self, cell: str) -> list[str]:
        """The values that a cell holds."""
        if self.separator is None:
            return [cell]
        return cell.split(self.separator) if cell else []


@dataclass(frozen=True)
class Layout:
    columns: tuple[Column, ...]
    derive: tuple[str, ...] = ()
    inflect: tuple[str, ...] = ()
    """The columns of the base and of its inflected form, if the outcome is their difference."""
    window: str | None = None

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since every request looks its spec up by layout. Ids hash alike in any process."""
        return hash(tuple(column.id for column in self.columns))

    def having(self, *roles: Role) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role in roles)

    @cached_property
    def features(self) -> tuple[Column, ...]:
        return self.having(Role.FEATURE)

    @cached_property
    def outcome(self) -> Column:
        return self.having(Role.OUTCOME)[0]

    @cached_property
    def label(self) -> Column | None:
        return next(iter(self.having(Role.LABEL)), None)

    @cached_property
    def frequency(self) -> Column | None:
        return next(iter(self.having(Role.FREQUENCY)), None)

    @cached_property
    def coded(self) -> tuple[Column, ...]:
        """The columns whose values make up a pattern, in the order in which it lists them."""
        return (*self.features, self.outcome)

    @cached_property
    def places(self) -> dict[int, int]:
        """Where each of those stands in a pattern, by id."""
        return {column.id: place for place, column in enumerate(self.coded)}

    @cached_property
    def given(self) -> tuple[Column, ...]:
        """The columns that come from a source."""
        return tuple(column for column in self.columns if not column.derived)

    @cached_property
    def has_sets(self) -> bool:
        return any(column.separator for column in self.coded)

    @cached_property
    def separators(self) -> dict[str, str]:
        return {column.name: column.separator for column in self.columns if column.separator}

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {folded(column.name): column for column in self.columns}

    def __getitem__(self, name: str) -> Column:
        """Find a column by name, whatever its letter case."""
        if (column := self.by_name.get(folded(name))) is None:
            raise InputError(self.complaint(name, self.columns))
        return column

    def complaint(self, name: str, choices: tuple[Column, ...]) -> str:
        """Word the message for a name that no column has."""
        for column in self.columns:
            if folded(name) in map(folded, column.former):
                return f"The column {name!r} has been renamed {column.name!r}. Use that name."
        return unknown("column", name, (column.name for column in choices))
