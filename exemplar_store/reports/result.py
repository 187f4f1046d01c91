"""What the results of all studies can do."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from exemplar_store.core.errors import InputError, unknown
from exemplar_store.core.files import writing
from exemplar_store.reports.table import Table

if TYPE_CHECKING:
    import pandas

    from exemplar_store.reports.figures import Figure

Location = str | os.PathLike[str]
Named = TypeVar("Named", Table, "Figure")


class Result:
    """The base of a frozen dataclass of plain fields, from which tables and figures are derived.

    A subclass has `revision`, and gives `tables()` and `figures()`. Its `model` or `models` (full
    specs) and its `protocol`, where it has them, are named wherever it is shown. A field with
    `metadata={"json": False}` is left out of `to_dict()`, and needs a default.
    """

    revision: int

    def tables(self) -> Sequence[Table]:
        """Every table, the main one first."""
        raise NotImplementedError

    def figures(self) -> Sequence["Figure"]:
        return []

    def heading(self) -> str:
        """What the report is called."""
        return self.tables()[0].title

    def summary(self) -> Sequence[str]:
        """Findings and warnings, a sentence each, which stand above the tables."""
        return []

    def facts(self) -> list[tuple[str, str]]:
        """Where the numbers come from, as pairs such as `("Protocol", "leave-one-out")`."""
        models = getattr(self, "models", None) or [getattr(self, "model", "")]
        facts = [
            ("Revision", self.revision),
            ("Protocol", getattr(self, "protocol", "")),
            *(("Model", model) for model in models),
        ]
        return [(name, str(fact)) for name, fact in facts if fact not in ("", None)]

    def caption(self, remark: str = "") -> str:
        """The note for a figure: a remark of its own, then the protocol and the revision."""
        protocol = getattr(self, "protocol", "")
        origin = f"Protocol: {protocol}. " * bool(protocol) + f"Revision {self.revision}."
        return f"{remark} {origin}".strip()

    def table(self, name: str | None = None) -> Table:
        """The table of that name, or the main one."""
        return _named("table", self.tables(), name)

    def figure(self, name: str | None = None) -> "Figure":
        """The figure of that name, or the main one."""
        return _named("figure", self.figures(), name)

    def to_frame(self, name: str | None = None) -> "pandas.DataFrame":
        """A table as a pandas data frame. Its `attrs` name the revision, protocol and models."""
        frame = self.table(name).to_frame()
        frame.attrs["origin"] = self.facts()
        return frame

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON, with `lambda_` spelled `lambda`."""
        return cast(dict[str, Any], _fields(self))

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. It needs Pydantic, which comes with the `server` extra."""
        from pydantic import ConfigDict, TypeAdapter

        config = ConfigDict(alias_generator=lambda name: name.rstrip("_"))
        # A dataclass takes a configuration only from what encloses it.
        return cast(Self, TypeAdapter(list[cls], config=config).validate_python([plain])[0])  # type: ignore[valid-type]

    def report(self, path: Location, command: str | None = None) -> None:
        """Write one HTML page that holds the tables, the figures and where they come from."""
        from exemplar_store.reports.page import page

        with writing(path) as file:
            file.write(page(self, command).encode())

    def save_tables(self, folder: Location) -> list[Path]:
        """Write each table as NAME.csv and NAME.tex."""
        from exemplar_store.reports.saving import table_files, write_all

        return write_all(folder, table_files(self))

    def save_figures(self, folder: Location, formats: Iterable[str] = ("png",)) -> list[Path]:
        """Write each figure as NAME.png, NAME.svg or NAME.pdf."""
        from exemplar_store.reports.saving import figure_files, write_all

        return write_all(folder, figure_files(self, formats))

    def _repr_html_(self) -> str:
        from exemplar_store.reports.page import notebook

        return notebook(self)


def _named(kind: str, known: Sequence[Named], name: str | None) -> Named:
    for each in known:
        if name in (None, each.name):
            return each
    raise InputError(unknown(kind, name or "", [each.name for each in known]))


def _fields(value: Any) -> Any:
    names = (
        [field.name for field in fields(value) if field.metadata.get("json", True)]
        if is_dataclass(value)
        else value._fields
    )
    return {name.rstrip("_"): _plain(getattr(value, name)) for name in names}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value) or hasattr(value, "_fields"):
        return _fields(value)
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if hasattr(value, "tolist"):
        return value.tolist()
    return [_plain(each) for each in value]
