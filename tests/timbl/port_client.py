"""A client of timblserver. As a program, it starts that server and prints its replies."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def connected(port):
    """Give a function that sends a line, if it is given one, and reads some lines back."""
    with socket.create_connection(("127.0.0.1", port), 60) as link, link.makefile("rb") as replies:

        def ask(line=None, lines=1):
            if line is not None:
                link.sendall((line if isinstance(line, bytes) else line.encode()) + b"\n")
            reply = b"".join(replies.readline() for _ in range(lines))
            if reply.endswith(b" NEIGHBORS\n") or reply == b"STATUS\n":
                while not reply.endswith((b"\nENDNEIGHBORS\n", b"\nENDSTATUS\n")):
                    reply += replies.readline()
            return reply.decode()

        yield ask


def transcript(port, greeting, lines):
    with connected(port) as ask:
        return [ask(lines=greeting), *map(ask, lines)]


if __name__ == "__main__":
    server = subprocess.Popen(["timblserver", "--config=config", "--daemonize=no"], stdout=2)
    try:
        script = json.load(sys.stdin)
        while server.poll() is None:
            try:
                print(json.dumps(transcript(7000, *script)))
                break
            except ConnectionRefusedError:
                time.sleep(0.05)
    finally:
        server.kill()
