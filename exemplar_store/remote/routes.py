"""The routes of one memory on a server."""

from dataclasses import dataclass
from typing import Any, BinaryIO
from urllib.parse import quote

import httpx

from exemplar_store.core.errors import NoMemoryError
from exemplar_store.queries.exporting import export
from exemplar_store.remote import packing
from exemplar_store.remote.link import Json, Link


@dataclass(frozen=True)
class Routes:
    """What `Access` is to a local memory."""

    link: Link
    name: str

    def url(self, route: str, **query: Any) -> httpx.URL:
        # A name of dots alone would be taken for a step in the path.
        name = quote(self.name, safe="").replace(".", "%2E")
        return self.link.address(f"/memories/{name}/{route}".removesuffix("/"), query)

    def get(self, route: str, **query: Any) -> Json:
        return self.link.ask("GET", self.url(route, **query))

    def post(self, route: str, options: dict[str, Any], repeatable: bool = True) -> Json:
        body = packing.body(options, self.separators)
        return self.link.ask("POST", self.url(route), body, repeatable=repeatable)

    def separators(self) -> dict[str, str]:
        try:
            return {c["name"]: c["separator"] for c in self.get("")["columns"] if c["separator"]}
        except NoMemoryError:
            return {}


@export.register
def _export(
    routes: Routes,
    target: BinaryIO,
    format: str,
    counts: str | None,
    derived: bool,
    as_of: int | None,
) -> None:
    url = routes.url("export", format=format, counts=counts, derived=derived, as_of=as_of)
    with routes.link.opened("GET", url) as response:
        for piece in response.iter_bytes():
            target.write(piece)
