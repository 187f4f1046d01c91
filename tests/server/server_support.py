"""Starting and stopping servers, for fixtures of any scope."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import httpx
from prometheus_client.parser import text_string_to_metric_families

from exemplar_store.server.running import Server
from exemplar_store.server.settings import Settings


def client_for(url, token=None):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    # Loading certificates would take longer than most tests do.
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)


@contextmanager
def in_thread(database, **settings):
    settings = Settings(str(database), **settings)
    server = Server(settings)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with client_for(url, settings.token) as client:
                yield SimpleNamespace(
                    url=url,
                    port=port,
                    client=client,
                    app=server.app,
                    service=server.service,
                    worker=server,
                )
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_process(database, *options, **environment):
    inherited = {name: value for name, value in os.environ.items() if "EXEMPLAR" not in name}
    command = [sys.executable, "-m", "exemplar_store", "serve", "--port", "0", *map(str, options)]
    environment = inherited | environment | {"EXEMPLAR_DB": str(database)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            with client_for(url, environment.get("EXEMPLAR_TOKEN")) as client:
                yield SimpleNamespace(url=url, client=client, process=process)
        finally:
            process.terminate()


def until(condition):
    """Wait for a true value, and give it."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def failure(response):
    return response.status_code, response.json()["error"]["type"]


def metric(client, name, **labels):
    """The sum of the samples of `exemplar_{name}` that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
        if sample.name == f"exemplar_{name}" and labels.items() <= sample.labels.items()
    )


def noun(word, plural="e", **more):
    return {"word": word, "ending": word[-2:], "plural": plural, **more}


def add(client, *rows, key=None, memory="nouns"):
    headers = {"idempotency-key": key} if key else {}
    return client.post(f"/memories/{memory}/exemplars", json={"exemplars": rows}, headers=headers)


def classify(client, memory="nouns", model="ib1", **item):
    return client.post(f"/memories/{memory}/classify", json={"items": [item], "model": model})


@contextmanager
def raw(url, head, body=b""):
    """Begin a request as no well-behaved client would."""
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=60) as connection:
        connection.sendall(head.replace("\n", "\r\n").encode() + body)
        yield connection


def heard(connection):
    """All that comes until the server hangs up."""
    received = b""
    with suppress(ConnectionResetError):
        while piece := connection.recv(2**16):
            received += piece
    return received.decode()
