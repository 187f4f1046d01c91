"""Real servers on loopback. Their database is by default that of the `store` fixture."""

from contextlib import ExitStack

import pytest
from server_support import in_process, in_thread


@pytest.fixture
def serve(tmp_path):
    """`serve(database, **settings)` starts a server in this process, which is quick."""
    with ExitStack() as stack:
        yield lambda database=tmp_path / "exemplars.db", **settings: stack.enter_context(
            in_thread(database, **settings)
        )


@pytest.fixture
def server(serve):
    """It has a `url`, an httpx `client`, its `app` and its `service`."""
    return serve()


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def launch(tmp_path):
    """`launch(*options, database=..., **environment)` runs `exemplar serve`."""
    with ExitStack() as stack:
        yield (
            lambda *options, database=tmp_path / "exemplars.db", **environment: stack.enter_context(
                in_process(database, *options, **environment)
            )
        )
