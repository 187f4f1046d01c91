"""Requests to one server, with its failures and notices turned back into the library's own."""

import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from time import sleep
from typing import IO, Any

import httpx
import orjson

from exemplar_store.core import errors
from exemplar_store.core.errors import ExemplarError, InputError, StorageError
from exemplar_store.core.progress import notices

CONNECT_SECONDS = 10
_ATTEMPTS = 3
_BUSY_ATTEMPTS = 30
_BUSY = 429
_UNAVAILABLE = (502, 503, 504)
# Servers close an idle connection after five seconds, and a request must not cross that.
_KEEP_ALIVE_SECONDS = 2

Json = dict[str, Any]


class UnansweredError(StorageError):
    """The server may or may not have done what it was asked."""


class Link:
    def __init__(self, location: str, token: str | None) -> None:
        self.url = _checked(location)
        self.location = str(self.url).rstrip("/")
        if token and not (isinstance(token, str) and token.isascii() and token.isprintable()):
            raise InputError("A token is printable ASCII. Check EXEMPLAR_TOKEN.")
        token = (token or "").strip()
        self.headers = {"authorization": f"Bearer {token}"} if token else {}
        # Loading certificates takes longer than a query does.
        self.tls = ssl.create_default_context() if self.url.scheme == "https" else None
        # No proxy from the environment, and no redirect, is trusted with the token.
        self._client = httpx.Client(
            headers=self.headers,
            verify=self.tls or False,
            trust_env=False,
            follow_redirects=False,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
        )

    def close(self) -> None:
        self._client.close()

    def address(self, path: str, query: Mapping[str, Any] | None = None) -> httpx.URL:
        """In a query, a list is a repeated parameter and a dict is JSON."""
        try:
            params = {
                name: orjson.dumps(value).decode() if isinstance(value, dict) else value
                for name, value in (query or {}).items()
                if value is not None
            }
            return httpx.URL(self.location + path, params=params)
        except (httpx.InvalidURL, UnicodeError, orjson.JSONEncodeError):
            raise InputError("An option is too long, or is not text. Check its encoding.") from None

    def ask(self, method: str, url: httpx.URL, body: bytes | IO[bytes] = b"", **how: Any) -> Json:
        with self.opened(method, url, body, **how) as response:
            return self.read(response.status_code, response.read())

    @contextmanager
    def opened(
        self,
        method: str,
        url: httpx.URL,
        body: bytes | IO[bytes] = b"",
        *,
        repeatable: bool = True,
        key: str | None = None,
    ) -> Iterator[httpx.Response]:
        """A successful response. Only a `repeatable` request is sent again if no answer comes."""
        headers = {b"idempotency-key": key.encode()} if key else {}
        request = partial(self._client.build_request, method, url, content=body, headers=headers)
        try:
            with closing(self._send(request, body, repeatable)) as response:
                if response.status_code != httpx.codes.OK:
                    self.read(response.status_code, response.read())
                yield response
        except httpx.HTTPError as error:
            raise self.unanswered(error) from None

    def _send(
        self, request: Callable[[], httpx.Request], body: bytes | IO[bytes], repeatable: bool
    ) -> httpx.Response:
        attempt = 1
        while True:
            again = repeatable and attempt < _ATTEMPTS
            if not isinstance(body, bytes):
                body.seek(0)
            try:
                response = self._client.send(request(), stream=True)
            except httpx.TransportError as error:
                if attempt == 1 and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    raise self.unreachable(error) from None
                if not again:
                    raise
            else:
                # A busy server has done nothing.
                busy = response.status_code == _BUSY and attempt < _BUSY_ATTEMPTS
                if not (busy or (again and response.status_code in _UNAVAILABLE)):
                    return response
                response.close()
            sleep(min(0.1 * attempt**2, 2))
            attempt += 1

    def read(self, status: int, content: bytes) -> Json:
        """Take a reply, or a line of one, apart. Its notices are given and its error is raised."""
        try:
            found = orjson.loads(content)
        except orjson.JSONDecodeError:
            found = None
        if not isinstance(found, dict):
            raise self._foreign(status)
        for notice in found.pop("notices", ()):
            notices.warning("%s", notice)
        match found:
            case {"error": {"type": str(kind), "message": str(message)}}:
                raise UnansweredError(message) if status in _UNAVAILABLE else _error(kind, message)
        if status != httpx.codes.OK:
            raise self._foreign(status)
        return found

    def unreachable(self, cause: object) -> StorageError:
        return StorageError(
            f"Cannot reach {self.location}: {cause}. Check --db, and that `exemplar serve` runs."
        )

    def unanswered(self, cause: object) -> UnansweredError:
        return UnansweredError(
            f"{self.location} gave no answer ({str(cause).rstrip('.')}). If this was a write, "
            "`exemplar log` shows whether it was made."
        )

    def _foreign(self, status: int) -> StorageError:
        if status in _UNAVAILABLE:
            return self.unanswered(f"status {status}")
        if httpx.codes.is_redirect(status):
            return StorageError(
                f"{self.location} redirects elsewhere, where the token must not follow. Give "
                "--db the final address, which may begin with https://."
            )
        return StorageError(
            f"{self.location} answers with status {status}, and not as `exemplar serve` does. "
            "Check --db, and the limits of any proxy before the server."
        )


def _checked(location: str) -> httpx.URL:
    """No message quotes the URL before it is known to hold no secret."""
    try:
        url = httpx.URL(location)
        readable = bool(url.host) and (url.port or 0) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        readable = False
    if not readable or any(sign in location for sign in "@?#"):
        raise StorageError(
            "Write a server's URL as http://HOST:PORT, and put its token in EXEMPLAR_TOKEN."
        )
    return url


def _error(kind: str, message: str) -> ExemplarError:
    """What only a server can refuse, such as a token, is a failure to use the storage."""
    known = getattr(errors, kind, None)
    if not (isinstance(known, type) and issubclass(known, ExemplarError)):
        return StorageError(message)
    error = known.__new__(known)
    error.args = (f"On the server: {message}" if known is errors.MissingExtraError else message,)
    return error
