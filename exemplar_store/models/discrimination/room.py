"""Whether some arrays will fit in this machine's memory, asked before they are made."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from exemplar_store.core.errors import ModelError

# Where the system does not say.
_ASSUMED = 8 * 2**30
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def room() -> float:
    """The bytes that a model may take: three quarters of what this process can have."""
    limits = [_ASSUMED]
    with suppress(AttributeError, ValueError, OSError):
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_bytes()))
    with suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return 0.75 * min(limit for limit in limits if limit > 0)


def fits(size: float) -> bool:
    return size < 2**24 or size <= room()


def require(size: float, work: str, remedy: str = "") -> None:
    if not fits(size):
        raise ModelError(
            f"{work} would take about {size / 1e9:,.1f} GB, and there is room for "
            f"{room() / 1e9:,.1f}. {remedy}{' ' * bool(remedy)}A smaller formula, such as "
            "features=.-NAME, has fewer cues; `exemplar info` lists each feature's values."
        )
