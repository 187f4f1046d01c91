"""The memories of a server."""

from collections.abc import Sequence
from typing import Any

from exemplar_store.core.errors import InputError
from exemplar_store.intake import arguments
from exemplar_store.intake.receipts import Receipt
from exemplar_store.remote import packing
from exemplar_store.remote.link import Link
from exemplar_store.remote.memory import RemoteMemory
from exemplar_store.remote.routes import Routes
from exemplar_store.stores import Location, Store, checked_name

_NO_HISTORY = (
    "A server does not send its histories. Run `exemplar {}` where it runs, with --db its "
    "database. `exemplar export` gives the exemplars alone."
)


class RemoteStore(Store):
    def __init__(self, location: str, token: str | None) -> None:
        self._link = Link(location, token)

    @property
    def location(self) -> str:
        return self._link.location

    def names(self) -> list[str]:
        listed = self._link.ask("GET", self._link.address("/memories"))
        return [memory["name"] for memory in listed["memories"]]

    def close(self) -> None:
        self._link.close()

    def memory(self, name: str) -> RemoteMemory:
        return RemoteMemory(self._routes(name))

    def create(self, name: str, columns: Sequence[str], **roles: Any) -> Receipt:
        body = packing.dumped(roles | {"columns": arguments.texts("columns", columns)})
        return Receipt(**self._link.ask("PUT", self._routes(name).url(""), body))

    def drop(self, name: str) -> None:
        self._link.ask("DELETE", self._routes(name).url(""), repeatable=False)

    def copy(self, name: str, target: Location, new_name: str | None = None) -> None:
        raise InputError(_NO_HISTORY.format("copy"))

    def backup(self, target: Location) -> None:
        raise InputError(_NO_HISTORY.format("backup"))

    def _routes(self, name: str) -> Routes:
        return Routes(self._link, checked_name(name))
