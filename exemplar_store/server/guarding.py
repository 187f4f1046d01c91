"""The one middleware: who may ask, and what every reply carries. It runs for each request."""

import time
from functools import lru_cache
from hashlib import sha256
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from exemplar_store.server.exchange import Exchange, current
from exemplar_store.server.failures import ForbiddenError, UnauthorizedError, log, refusal
from exemplar_store.server.service import Service
from exemplar_store.server.settings import is_loopback

_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    # A cached answer would be a stale one.
    (b"cache-control", b"no-store"),
]
_PROXY_HEADERS = frozenset(
    b"forwarded via x-forwarded-for x-forwarded-host x-forwarded-proto x-real-ip".split()
)
_OWN_SITE = (None, b"same-origin", b"none")


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._settings = settings = service.settings
        self._names = {name.lower() for name in settings.allowed_hosts}
        self._has_token = bool(settings.tokens)
        # Digests have one length, so comparing them does not tell a token's.
        self._full, self._reading = (
            sha256(token.encode()).digest() if token else b""
            for token in (settings.token, settings.read_token)
        )
        self._check_site = lru_cache(64)(self._check_host_and_origin)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        exchange = Exchange(
            scope["raw_path"], receive, self._settings.limits, self._service.arriving
        )
        current.set(exchange)
        status = 0

        async def reply(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            self._admit(scope, exchange)
            await self._app(scope, exchange.receive, reply)
        except Exception as error:
            # Once a reply has begun, only a broken connection can say that it is not whole.
            if status:
                raise
            await refusal(error)(scope, receive, reply)
        finally:
            seconds = time.perf_counter() - exchange.started
            self._service.metrics.count_request(scope, status, seconds)
            if self._settings.access_log:
                path = ascii(scope["path"])
                log.info("%s %s %d %.1f ms", scope["method"], path, status, 1000 * seconds)

    def _admit(self, scope: Scope, exchange: Exchange) -> None:
        headers, path = dict(scope["headers"]), scope["path"]
        self._check_site(headers.get(b"host", b""), headers.get(b"origin"))
        if not (self._has_token or _PROXY_HEADERS.isdisjoint(headers)):
            raise ForbiddenError(
                "This request came through a proxy, but the server has no token. Start it with "
                "EXEMPLAR_TOKEN set."
            )
        is_public = path in ("/", "/health") or path.startswith("/page/")
        if not (is_public and scope["method"] in ("GET", "HEAD")):
            # A browser sends no Origin for an image or a script, but does send this.
            if headers.get(b"sec-fetch-site") not in _OWN_SITE:
                raise _other_site()
            exchange.trusted = not self._has_token or self._is_full(headers.get(b"authorization"))
        size = int(headers.get(b"content-length", 0))
        exchange.check_size(size)
        exchange.body_read = not size and b"transfer-encoding" not in headers

    def _is_full(self, authorization: bytes | None) -> bool:
        scheme, _, token = (authorization or b"").partition(b" ")
        given = sha256(token.strip()).digest()
        full, reading = compare_digest(given, self._full), compare_digest(given, self._reading)
        if scheme.lower() != b"bearer" or not (full or reading):
            raise UnauthorizedError(
                "The token is missing or wrong. Set EXEMPLAR_TOKEN, or send the header "
                "Authorization: Bearer TOKEN."
            )
        return full

    def _check_host_and_origin(self, host: bytes, origin: bytes | None) -> None:
        if not self._is_own(_name(b"//" + host)):
            raise ForbiddenError(
                "The server does not answer to this host name. Start it with --allow-host NAME."
            )
        # A proxy may have put its own Host in the place of the browser's.
        if origin is not None and origin.partition(b"://")[2].lower() != host.lower():
            name = _name(origin)
            if name not in self._names or origin.lower() != f"https://{name}".encode():
                raise _other_site()

    def _is_own(self, name: str) -> bool:
        """Another site can point its own name at this machine, and so become the same origin."""
        host = self._settings.host
        if is_loopback(name) or name in self._names or not (self._names or is_loopback(host)):
            return True
        try:
            ip_address(name)
        except ValueError:
            return False
        return self._has_token


def _name(url: bytes) -> str:
    try:
        return urlsplit(url.decode()).hostname or ""
    except ValueError:
        return ""


def _other_site() -> ForbiddenError:
    return ForbiddenError("A page on another site may not use this server. Open its own page.")
