"""Which way rows go to a server: as JSON, as a file, or as a stream."""

import secrets
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from exemplar_store.core.batch import Rejected
from exemplar_store.core.errors import ExemplarError
from exemplar_store.formats.catalogue import is_text
from exemplar_store.intake.adding import Manner, diverting
from exemplar_store.intake.receipts import Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.remote import packing
from exemplar_store.remote.duplex import Duplex, aside
from exemplar_store.remote.link import Json, UnansweredError
from exemplar_store.remote.routes import Routes

# So many rows can share a commit with those of other writers.
_FEW_ROWS = 100
_BYTES_IN_MEMORY = 2**23


def add(routes: Routes, source: Source, manner: Manner) -> Receipt:
    with diverting(source, manner.skip_bad_rows) as source:
        packed = packing.pack(source, routes.separators)
        query = packed.options | {
            name: getattr(manner, name) or None
            for name in ("again", "sync", "key", "dry_run", "stream")
        }
        query["skip_bad_rows"] = True if source.divert else None
        endless = source.is_endless and manner.batch_key is None and not manner.sync
        if (manner.stream or endless) and is_text(query["input_format"]) and not packed.empty:
            return _stream(routes, source, manner, packed, query)
        receipt = _whole(routes, source, manner, packed, query)
        if manner.on_commit and (manner.stream or endless):
            manner.on_commit(receipt)
        return replace(receipt, bad_rows=receipt.bad_rows + packed.bad_rows)


def _whole(
    routes: Routes, source: Source, manner: Manner, packed: packing.Packed, query: dict[str, Any]
) -> Receipt:
    # The server recognises a file, a named stream or a sync that comes again. The rest need a key.
    recognised = manner.sync or manner.stream or (source.path and not manner.again)
    key = manner.batch_key or (None if recognised else secrets.token_hex(16))

    def send(route: str, body: bytes | IO[bytes], **query: Any) -> Receipt:
        try:
            reply = routes.link.ask("POST", routes.url(route, **query), body, key=key)
        except UnansweredError as error:
            same = f" with --batch-key {key}" if key else ""
            error.args = (f"{error} Sending the same rows again{same} is safe.",)
            raise
        return Receipt(**_diverted(reply, source))

    few = isinstance(source.rows, list) and len(source.rows) <= _FEW_ROWS
    plain = [value for value in query.values() if value is not None] == ["jsonl"]
    if (few and plain) or (packed.empty and not manner.sync):
        return send("exemplars", b'{"exemplars":[%b]}' % b",".join(packed.pieces))
    if source.path:
        query = query | {"filename": packing.file_name(source), "origin": source.origin}
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as copy:
        for piece in packed.pieces:
            copy.write(piece)
        return send("files", copy, **query)


def _stream(
    routes: Routes, source: Source, manner: Manner, packed: packing.Packed, query: dict[str, Any]
) -> Receipt:
    url = routes.url("stream", **query | {"input_format": query["input_format"] or ""})
    receipts: list[Receipt] = []

    def listen() -> Receipt:
        for line in duplex.lines():
            done = line.pop("done", False)
            if _diverted(line, source):
                receipts[:] = [Receipt(**line)]
                if manner.on_commit and not done:
                    manner.on_commit(receipts[0])
        return receipts[0]

    try:
        with Duplex(routes.link, url) as duplex:
            if source.is_bytes:
                aside(lambda: duplex.send(packed.pieces))
                return listen()
            # An iterable may be tied to this thread.
            listening = aside(listen)
            duplex.send(packed.pieces, whole_rows=True)
            return listening.result()
    except BaseException as error:
        held = sum(receipt.already_held + receipt.added for receipt in receipts)
        committed = f"At least {held:,} rows of the stream are committed."
        if not isinstance(error, ExemplarError):
            error.add_note(committed)
        elif held and not str(error).endswith("committed."):
            error.args = (f"{error} {committed}",)
        raise


def _diverted(reply: Json, source: Source) -> Json:
    """Take the bad rows out of a reply, and send them where they were to go."""
    for row in reply.pop("rejected", ()):
        assert source.divert
        source.divert(Rejected(**row))
    return reply
