"""The command that shares a database."""

import os
import re
import socket
from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import typer

from exemplar_store import DEFAULT_DATABASE
from exemplar_store.cli.running import Run
from exemplar_store.core.errors import InputError, MissingExtraError, StorageError, unknown
from exemplar_store.core.progress import notices
from exemplar_store.server.settings import MEGABYTE, Limits, Settings, Timbl, is_loopback

_SHORT_TOKEN = 16


class Protocol(StrEnum):
    LINE = "line"
    JSON = "json"


def serve(
    run: Run,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = Settings.host,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")
    ] = Settings.port,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every change.")] = False,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The name that a proxy serves it by.")
    ] = None,
    workers: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Processes, up to one for each core.")
    ] = 1,
    memory_budget: Annotated[
        str, typer.Option(metavar="SIZE", help="For warm models, in MB or GB.")
    ] = f"{Limits.memory_bytes // MEGABYTE}MB",
    time_limit: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=10**7, help="Of work on one request.")
    ] = int(Limits.seconds),
    access_log: Annotated[bool, typer.Option("--access-log", help="Log each request.")] = False,
    timbl_port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="Answer as timblserver too.")
    ] = None,
    timbl_protocol: Annotated[Protocol | None, typer.Option(help="By default line.")] = None,
    timbl_model: Annotated[str | None, typer.Option(metavar="SPEC", help="By default ib1.")] = None,
    timbl_flags: Annotated[
        str | None, typer.Option(metavar="FLAGS", help="Set on every connection, as '+vdb -k3'.")
    ] = None,
    timbl_base: Annotated[
        str | None, typer.Option(metavar="MEMORY", help="Serve this one, as timblserver -f does.")
    ] = None,
    timbl_without_token: Annotated[
        bool, typer.Option("--timbl-without-token", help="Open that port though tokens are set.")
    ] = False,
) -> None:
    """Share the memories over HTTP, in a browser and with TiMBL's clients.

    Tokens come from EXEMPLAR_TOKEN and, for reading only, EXEMPLAR_READ_TOKEN.

    Example: exemplar serve --db words.db --port 8000
    """
    timbl = None
    if timbl_port is not None:
        protocol, model = str(timbl_protocol or Timbl.protocol), timbl_model or Timbl.model
        timbl = Timbl(
            timbl_port, protocol, model, timbl_flags or "", timbl_base, timbl_without_token
        )
    elif timbl_protocol or timbl_model or timbl_flags or timbl_base or timbl_without_token:
        raise InputError("The options for TiMBL's clients need a port. Give --timbl-port too.")
    settings = Settings(
        run.database or os.environ.get("EXEMPLAR_DB") or DEFAULT_DATABASE,
        host,
        port,
        workers,
        token=os.environ.get("EXEMPLAR_TOKEN"),
        read_token=os.environ.get("EXEMPLAR_READ_TOKEN"),
        read_only=read_only,
        allowed_hosts=tuple(allow_host or ()),
        access_log=access_log,
        limits=Limits(seconds=time_limit, memory_bytes=_bytes(memory_budget)),
        timbl=timbl,
    )
    _check(settings)
    _serve(run, settings)


def _bytes(size: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([MG])I?B?", size.upper())):
        raise InputError(f"Cannot read --memory-budget {size!r}. Write it as 500MB or 4GB.")
    return int(float(found[1]) * MEGABYTE * (1024 if found[2] == "G" else 1))


def _check(settings: Settings) -> None:
    """Say now what would otherwise show only in the first request."""
    from exemplar_store.models.spec import MODELS
    from exemplar_store.store.engines import path_of
    from exemplar_store.stores import Store
    from exemplar_store.timbl.sessions import settable

    with Store(settings.database) as store:
        try:
            list(store)
        except StorageError as error:
            # A PostgreSQL server may be starting beside us, but a file will not mend itself.
            if path_of(settings.database):
                raise
            notices.warning("%s Until it answers, requests fail.", error)
    if timbl := settings.timbl:
        settable(timbl.flags)
        # The rest of a spec can be judged only against a memory, which may be yet to come.
        if (name := timbl.model.partition(":")[0].lower()) not in MODELS:
            raise InputError(unknown("model", name, MODELS))
    if not is_loopback(settings.host):
        notices.warning("HTTP is not encrypted. Across a network, put a TLS proxy in front.")
    if any(len(token) < _SHORT_TOKEN for token in settings.tokens):
        notices.warning("A token of under %d characters can be guessed.", _SHORT_TOKEN)


def _serve(run: Run, settings: Settings) -> None:
    try:
        from exemplar_store.server import running
    except ModuleNotFoundError as error:
        raise MissingExtraError("The server", "server") from error

    with ExitStack() as stack:
        http = stack.enter_context(running.listen(settings.host, settings.port, "--port"))
        sockets, addresses = running.Sockets(http), {"url": f"http://{_address(http)}"}
        lines = [f"Serving at {addresses['url']}"]
        if timbl := settings.timbl:
            port = stack.enter_context(running.listen(settings.host, timbl.port, "--timbl-port"))
            sockets, addresses["timbl"] = sockets._replace(timbl=port), _address(port)
            lines.append(f"TiMBL's {timbl.protocol} protocol at {addresses['timbl']}")
        running.run(settings, sockets, lambda: run.output.show(addresses, lambda: lines))


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
