"""A real Dask cluster on loopback, and cells that its workers can import."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from exemplar_store.core.errors import MissingExtraError, ModelError

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "at.json")
        for _ in range(1_200):
            if (folder / "at.json").exists() and (text := (folder / "at.json").read_text()):
                self.address = json.loads(text)["address"]
                return
            time.sleep(0.05)
        self.close()
        raise TimeoutError("The scheduler did not start.")

    def worker(self, *paths):
        arguments = ["--no-nanny", "--nthreads", "1", "--local-directory", "."]
        return self._start("worker", self.address, *arguments, paths=paths)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, *arguments, paths=()):
        search = os.pathsep.join(map(str, [*paths, Path(__file__).parent]))
        self.processes.append(
            subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": search},
                stderr=subprocess.DEVNULL,
            )
        )
        return self.processes[-1]


class Counted:
    """Shared data that leaves a mark wherever it is unpacked."""

    def __init__(self, folder):
        self.folder = folder

    def __setstate__(self, state):
        self.folder = state["folder"]
        with (self.folder / "unpacked").open("a") as marks:
            print(os.getpid(), file=marks)


def square_or_die(shared, cell):
    """The first worker to reach cell 3 is killed in the middle of it."""
    if cell == 3 and not (shared.folder / "killed").exists():
        (shared.folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return cell * cell


def fail(shared, cell):
    if cell == "extra":
        raise MissingExtraError("svm", "comparison")
    if cell:
        raise ModelError(cell)
