"""Load on a server from bare sockets, so that the client costs little and the same for each.

As a program, it starts timblserver and times that. Give it a network namespace of its own.
"""

import json
import selectors
import socket
import subprocess
import sys
import time
from typing import NamedTuple


class Load(NamedTuple):
    seconds: float
    waits: list[float]
    replies: list[str]


def by_lines(port, rows):
    """One connection, and one item at a time."""
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rb") as lines:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        lines.readline()
        requests, waits, replies = [f"classify {row}\n".encode() for row in rows], [], []
        started = time.perf_counter()
        for request in requests:
            sent = time.perf_counter()
            link.sendall(request)
            replies.append(lines.readline())
            waits.append(time.perf_counter() - sent)
        seconds = time.perf_counter() - started
    return Load(seconds, waits, [reply.decode().split("{")[1].rstrip("}\n") for reply in replies])


def by_http(port, path, batches, connections):
    """Each connection sends its next request once it has the whole reply to the last."""
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    bodies = (json.dumps({"items": items}).encode() for items in batches)
    requests = enumerate([f"{head}Content-Length: {len(b)}\r\n\r\n".encode() + b for b in bodies])
    selector, waits, replies = selectors.DefaultSelector(), [], {}

    def send(link):
        number, request = next(requests, (None, None))
        if request:
            selector.modify(link, selectors.EVENT_READ, (number, time.perf_counter(), bytearray()))
            link.sendall(request)
        else:
            selector.unregister(link)
            link.close()

    started = time.perf_counter()
    for _ in range(connections):
        link = socket.create_connection(("127.0.0.1", port))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        selector.register(link, selectors.EVENT_READ)
        send(link)
    while selector.get_map():
        for (link, _, _, (number, sent, reply)), _ in selector.select():
            reply += link.recv(2**20)
            # Every body is one line of JSON.
            if reply.endswith(b"}\n") or not reply.startswith(b"HTTP/1.1 200"):
                waits.append(time.perf_counter() - sent)
                replies[number] = reply.partition(b"\r\n\r\n")[2]
                send(link)
    seconds = time.perf_counter() - started
    answers = (json.loads(replies[number])["predictions"] for number in sorted(replies))
    return Load(seconds, waits, [found["predicted"] for answer in answers for found in answer])


if __name__ == "__main__":
    training, rows = sys.argv[1], json.load(sys.stdin)
    command = ["timblserver", "-f", training, "-S", "7000", "--daemonize=no"]
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None:
            try:
                print(json.dumps(by_lines(7000, rows)))
                break
            except ConnectionRefusedError:
                time.sleep(0.2)
    finally:
        server.kill()
