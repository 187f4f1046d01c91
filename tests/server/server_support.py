"""Starting and stopping servers, for fixtures of any scope."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import uvicorn

from exemplar_store.server.app import create_app
from exemplar_store.server.settings import Settings


def client_for(url, token=None):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    # Loading certificates would take longer than most tests do.
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)


@contextmanager
def in_thread(database, **settings):
    settings = Settings(str(database), **settings)
    app = create_app(settings)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            with client_for(url, settings.token) as client:
                yield SimpleNamespace(
                    url=url, port=port, client=client, app=app, service=app.state.service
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
