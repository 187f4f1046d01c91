"""A memory on a server. Options go as they were given, and the server checks them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from io import BytesIO
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import orjson

from exemplar_store.core.errors import LimitError
from exemplar_store.core.history import Revision
from exemplar_store.formats.catalogue import is_text
from exemplar_store.intake import arguments
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.memory import Memory
from exemplar_store.queries.describing import ColumnInfo, Info
from exemplar_store.queries.predictions import Predictions
from exemplar_store.remote import packing, results
from exemplar_store.remote.link import Json
from exemplar_store.remote.results import ReceivedPredictions
from exemplar_store.remote.routes import Routes

if TYPE_CHECKING:
    from exemplar_store.intake.adding import Manner

_LARGE_FILE_BYTES = 2**23
_QUESTION = ("model", "explain", "engine", "top", "as_of")


def _keywords(method: str, given: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call to one of `Memory`'s methods, all by name."""
    bound = signature(getattr(Memory, method)).bind(None, *given, **named).arguments
    del bound["self"]
    further = bound.pop("options", {}) | bound.pop("roles", {})
    return bound | dict(further)


def _edit(route: str) -> Any:
    def call(self: "RemoteMemory", *given: Any, **named: Any) -> Receipt:
        options = _keywords(route, given, named)
        return Receipt(**self._routes.post(route, options, bool(options.get("dry_run"))))

    return call


def _study(route: str, result: str) -> Any:
    """`result` names the class, whose module is imported only when it is needed."""

    def call(self: "RemoteMemory", *given: Any, **named: Any) -> Any:
        reply = self._routes.post(route, _keywords(route, given, named))
        return resolve_name(f"exemplar_store.studies.{result}").from_dict(reply)

    return call


class RemoteMemory(Memory):
    def __init__(self, routes: Routes) -> None:
        super().__init__(cast(Any, routes))
        self._routes = routes

    @property
    def revision(self) -> int:
        return int(self._routes.get("exemplars", limit=0)["revision"])

    def __len__(self) -> int:
        return int(self._routes.get("exemplars", limit=0)["exemplars"])

    def __repr__(self) -> str:
        return f"<Memory {self.name!r} in {self._routes.link.location}>"

    forget, correct, alter = map(_edit, ("forget", "correct", "alter"))
    wug = _study("wug", "wug_results:WugTest")
    curve = _study("curve", "points:Curve")
    tune = _study("tune", "tuning:Tuning")
    importance = _study("importance", "importance:Importance")

    def classify(self, items: Any, model: str = "ib1", **options: Any) -> Any:
        if isinstance(items, Mapping):
            return self.classify([items], model, **options)[0]
        options["model"], source = model, Source(items)
        if source.is_endless and not source.is_bytes:
            items = list(packing.dicts(items))
        path = source.path
        large = path and path.is_file() and path.stat().st_size > _LARGE_FILE_BYTES
        if large or (source.is_endless and source.is_bytes):
            return self._at_one_revision(items, options)
        try:
            reply = self._routes.post("classify", options | {"items": items, "details": True})
        except LimitError:
            if options.get("explain") or (isinstance(items, list) and len(items) == 1):
                raise
            return self._at_one_revision(items, options)
        return ReceivedPredictions([reply])

    def classify_stream(
        self, items: Any, model: str = "ib1", **options: Any
    ) -> Iterator[Predictions]:
        parts = self._in_parts(items, options | {"model": model})
        return (ReceivedPredictions([part]) for part in parts)

    def evaluate(self, model: str = "ib1", **options: Any) -> Any:
        return results.evaluation(*self._scored("evaluate", options | {"model": model}))

    def compare(self, models: Any, **options: Any) -> Any:
        from exemplar_store.studies.comparison import Comparison

        reply, asked = self._scored("compare", options | {"models": models})
        each = [results.evaluation(part, asked) for part in reply["results"]]
        return replace(Comparison.from_dict(reply), results=each)

    def score(self, rows: Any, model: str = "ib1", **options: Any) -> results.ReceivedScores:
        reply = self._routes.post("score", options | {"rows": rows, "model": model})
        return results.ReceivedScores(reply)

    def weights(self, model: str = "ib1", *, save: bool = False, **options: Any) -> Any:
        options |= {"model": model, "format": "npz"}
        if save:
            return results.weights(self._arrays("weights", options))
        with self._routes.link.opened("GET", self._routes.url("weights", **options)) as response:
            return results.weights(response.read())

    def trace(self, pairs: Sequence[Any], model: str = "rw", *, as_of: int | None = None) -> Any:
        options = {"pairs": pairs, "model": model, "as_of": as_of, "format": "npz"}
        return results.weights(self._arrays("trace", options), traced=True)

    def info(self, *, as_of: int | None = None) -> Info:
        found = self._routes.get("", as_of=arguments.whole_or_none("as_of", as_of))
        found["columns"] = [ColumnInfo(**column) for column in found["columns"]]
        return Info(**found)

    def log(self) -> list[Revision]:
        return [Revision(**revision) for revision in self._routes.get("log")["revisions"]]

    def rows(self, *, derived: bool = False, as_of: int | None = None) -> Iterator[dict[str, str]]:
        with TemporaryFile() as copy:
            self.export(cast(BinaryIO, copy), "jsonl", derived=derived, as_of=as_of)
            copy.seek(0)
            for line in copy:
                yield {name: text or "" for name, text in orjson.loads(line).items()}

    def check(self, *, repair: bool = False) -> list[str]:
        reply = self._routes.post("check", {"repair": repair}, repeatable=not repair)
        return list(reply["differences"])

    def _add(self, source: Source, manner: "Manner") -> Receipt:
        from exemplar_store.remote.adding import add

        return add(self._routes, source, manner)

    def _has_sets(self) -> bool:
        return bool(self._routes.separators())

    def _scored(self, route: str, options: dict[str, Any]) -> tuple[Json, bool]:
        """The reply, and whether predictions were asked for, as by default they are."""
        asked = options.get("predictions") in (None, True)
        return self._routes.post(route, options | {"predictions": asked}), asked

    def _arrays(self, route: str, options: dict[str, Any]) -> bytes:
        url, body = self._routes.url(route), packing.body(options, dict)
        with self._routes.link.opened("POST", url, body) as response:
            return response.read()

    def _at_one_revision(self, items: Any, options: dict[str, Any]) -> Predictions:
        """Items that may be too many for a request go as a stream, pinned to the present."""
        if options.get("as_of") is None:
            options = options | {"as_of": self.revision}
        return ReceivedPredictions(list(self._in_parts(items, options)))

    def _in_parts(self, items: Any, options: dict[str, Any]) -> Iterator[Json]:
        from exemplar_store.remote.duplex import Duplex, aside

        question = {name: options[name] for name in _QUESTION if name in options}
        reading = {name: value for name, value in options.items() if name not in question}
        packed = packing.pack(Source.of(items, **reading), self._routes.separators)
        format = packed.options["input_format"]
        if packed.empty or not is_text(format):
            whole: Any = [] if packed.empty else BytesIO(b"".join(packed.pieces))
            given = question | packed.options | {"items": whole, "details": True}
            yield self._routes.post("classify", given)
            return
        query = question | packed.options | {"input_format": format or ""}
        with Duplex(self._routes.link, self._routes.url("classify/stream", **query)) as duplex:
            aside(lambda: duplex.send(packed.pieces))
            yield from (line for line in duplex.lines() if "done" not in line)
