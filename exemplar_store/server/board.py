"""How workers know of each other's jobs and counts: through files in a private folder.

Unlike shared memory, files need no lock that a killed worker could leave held.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import orjson

from exemplar_store.server.metrics import Sample


class State(TypedDict):
    samples: list[Sample]
    jobs: list[dict[str, Any]]


@dataclass(frozen=True)
class Board:
    folder: Path
    worker: int

    def post(self, state: State) -> None:
        draft = self.folder / f"{self.worker}.part"
        # Windows refuses while another worker reads it, and the next post will do as well.
        with suppress(OSError):
            draft.write_bytes(orjson.dumps(state))
            draft.replace(self._own)

    def others(self) -> list[State]:
        posts = (path for path in self.folder.glob("*.json") if path != self._own)
        return [orjson.loads(path.read_bytes()) for path in posts]

    def inheritance(self) -> list[Sample]:
        """The counters of the worker that died in this place, since a sum must never fall."""
        samples = orjson.loads(self._own.read_bytes())["samples"] if self._own.exists() else []
        return [sample for sample in samples if sample[0].endswith("_total")]

    def ask_to_cancel(self, job: str) -> None:
        (self.folder / f"{job}.cancel").touch()

    def cancellations(self) -> list[str]:
        """Take the requests for this worker's jobs, whose ids begin with its number."""
        paths = list(self.folder.glob(f"{self.worker}-*.cancel"))
        for path in paths:
            path.unlink()
        return [path.stem for path in paths]

    @property
    def _own(self) -> Path:
        return self.folder / f"{self.worker}.json"
