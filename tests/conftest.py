import json
import os
import secrets
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import hypothesis
import psycopg
import pytest
import sqlalchemy as sa
from support import lacking

import exemplar_store
from exemplar_store.cli.commands import app_for

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of benchmark data and peers' outputs, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the reference data is not beside the project, in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def timbl_program():
    return shutil.which("timbl") or lacking("timbl is not installed")


@pytest.fixture(scope="session")
def chromium_program():
    return shutil.which("chromium") or lacking("chromium is not installed")


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """`with new_database(kind) as location` gives an empty `sqlite` or `postgresql` database."""

    @contextmanager
    def make(kind):
        if kind == "sqlite":
            yield str(tmp_path_factory.mktemp("sqlite") / "exemplars.db")
            return
        server = os.environ.get("EXEMPLAR_TEST_POSTGRESQL") or lacking(
            "EXEMPLAR_TEST_POSTGRESQL names no PostgreSQL server"
        )
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
            try:
                yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
            finally:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, new_database):
    """The location of an empty database of each kind."""
    with new_database(request.param) as location:
        yield location


@pytest.fixture
def any_store(database):
    with exemplar_store.open(database) as store:
        yield store


@pytest.fixture
def store(tmp_path):
    with exemplar_store.open(tmp_path / "exemplars.db") as store:
        yield store


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def exemplar(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in the folder of the `store` fixture's database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EXEMPLAR_DB", raising=False)

    def run(*arguments):
        arguments = list(map(str, arguments))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            app_for(arguments)(arguments, prog_name="exemplar")
        return Ran(stopped.value.code, *capsys.readouterr())

    return run
