"""What a server is told when it starts."""

from dataclasses import dataclass, field

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    """All set above real use. `docs/server.md` lists them."""

    body_bytes: int = 32 * MEGABYTE
    upload_bytes: int = 1024 * MEGABYTE
    """Of a body sent to `…/files` or `/preview`. One sent to `…/stream` may be endless."""
    items: int = 100_000
    """Items or exemplars in one JSON body."""
    quick_items: int = 100
    """A request with more items than this is long work."""
    seconds: float = 600
    """Of work on one request."""
    idle_seconds: float = 30
    """How long a client may stall in the middle of a request."""
    jobs: int = 4
    """Long requests that one worker runs at once."""
    streams: int = 16
    waiting: int = 1_000
    """Quick requests, and writes, that one worker holds at once."""
    memory_bytes: int = 2048 * MEGABYTE
    """What all the workers together keep warm."""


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
    limits: Limits = Limits()
