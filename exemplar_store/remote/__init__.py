"""A store that another process serves, with the operations and results of a local one."""

from exemplar_store.core.errors import MissingExtraError

try:
    from exemplar_store.remote.store import RemoteStore
except ModuleNotFoundError as error:
    raise MissingExtraError("Using a server", "server") from error

__all__ = ["RemoteStore"]
