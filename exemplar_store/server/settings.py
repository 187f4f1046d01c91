"""What a server is told when it starts, and the combinations that would be unsafe."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address

from exemplar_store.core.errors import InputError

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    """All set above real use. `docs/server.md` lists them. Counts are for each worker."""

    head_bytes: int = MEGABYTE // 4
    body_bytes: int = 32 * MEGABYTE
    upload_bytes: int = 1024 * MEGABYTE
    """Of a body sent to `…/files` or `/preview`. One sent to `…/stream` may be endless."""
    items: int = 100_000
    """Items or exemplars in one JSON body."""
    quick_items: int = 100
    """A request with more items than this is long work."""
    quick_seconds: float = 1
    """So is one that has taken longer than this."""
    seconds: float = 600
    """For a body to arrive, and again for the work on it."""
    idle_seconds: float = 30
    """How long a client may stall."""
    jobs: int = 4
    """Long requests that run at once."""
    waiting_jobs: int = 12
    streams: int = 16
    waiting: int = 1_000
    """Quick requests that wait their turn, and as many writes."""
    memory_bytes: int = 2048 * MEGABYTE
    """What all the workers together keep warm."""


@dataclass(frozen=True)
class Timbl:
    port: int
    protocol: str = "line"
    model: str = "ib1"
    flags: str = ""
    base: str | None = None
    without_token: bool = False


@dataclass(frozen=True)
class Settings:
    # A URL may hold a password.
    database: str = field(repr=False)
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)
    read_only: bool = False
    allowed_hosts: tuple[str, ...] = ()
    access_log: bool = False
    limits: Limits = Limits()
    timbl: Timbl | None = None

    @property
    def tokens(self) -> list[str]:
        return [token for token in (self.token, self.read_token) if token]

    def __post_init__(self) -> None:
        for name in self.allowed_hosts:
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise InputError(
                    "--allow-host takes a name such as words.example.org, with no https://, "
                    "port or wildcard."
                )
        if not all(re.fullmatch("[!-~]+", token) for token in self.tokens):
            raise InputError("A token travels in a header, so write it in ASCII with no spaces.")
        if self.token and self.token == self.read_token:
            raise InputError("EXEMPLAR_READ_TOKEN is the same as EXEMPLAR_TOKEN. Change one.")
        for name in (self.host, *self.allowed_hosts):
            if not (self.tokens or is_loopback(name)):
                raise InputError(
                    f"Other machines could reach the server at {name!r}, so it needs a token. Set "
                    "EXEMPLAR_TOKEN to a long random text, or EXEMPLAR_READ_TOKEN for reading only."
                )
        if self.timbl and self.tokens and not self.timbl.without_token:
            raise InputError(
                "TiMBL's protocol carries no token, so whoever reaches --timbl-port could query "
                "every memory. Give --timbl-without-token to accept that."
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
