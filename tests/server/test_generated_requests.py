"""Requests that Schemathesis makes from the OpenAPI description, valid and not."""

import os

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from server_support import in_thread

import exemplar_store
from exemplar_store.server.app import create_app
from exemplar_store.server.settings import Settings

EXAMPLES = int(os.environ.get("EXEMPLAR_TEST_EXAMPLES", "5"))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
ROWS = [{"word": f"w{n}", "a": n % 3, "b": n % 4, "c": "pq"[n % 2]} for n in range(24)]

schema = schemathesis.openapi.from_dict(create_app(Settings("unused.db")).openapi())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    database = tmp_path_factory.mktemp("generated") / "exemplars.db"
    with in_thread(database) as server, exemplar_store.open(database) as store:
        yield server.url, store


@schema.parametrize()
@hypothesis.settings(
    max_examples=EXAMPLES,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
)
def test_no_request_fails_the_server_or_leaves_the_description(served, case):
    url, store = served
    if "m" not in store:
        store.ingest("m", ROWS, label="word")
    # A name that is drawn at random is seldom that of a memory.
    if "name" in (case.path_parameters or {}) and len(str(case.path_parameters["name"])) % 4:
        case.path_parameters["name"] = "m"
    case.call_and_validate(base_url=url, checks=CHECKS)
