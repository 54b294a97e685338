"""The dashboard on waitress, with limits that keep one device from using it up."""

import ctypes
import logging
import socket
from collections.abc import Sequence
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server

from lanwarden.web.security import MAX_REQUEST_BYTES

THREADS = 3
MAX_CONNECTIONS = 96
IDLE_SECONDS = 30
M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8  # from malloc.h


class FairChannel(HTTPChannel):
    """When connections run short, the address that holds most gives up its oldest."""

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(server, *arguments, **options)
        by_address: dict[str, list[FairChannel]] = {}
        for channel in options["map"].values():
            if isinstance(channel, FairChannel) and channel.addr and not channel.will_close:
                by_address.setdefault(channel.addr[0], []).append(channel)
        if sum(map(len, by_address.values())) > MAX_CONNECTIONS:
            greediest = max(by_address.values(), key=len)
            greediest[0].will_close = True


def run(app: Flask, sockets: Sequence[socket.socket]) -> None:
    _keep_heap_small()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    server = create_server(
        app,
        map=channels,
        sockets=list(sockets),
        threads=THREADS,
        ident="Lanwarden",
        connection_limit=2 * MAX_CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        max_request_header_size=MAX_REQUEST_BYTES,
        max_request_body_size=MAX_REQUEST_BYTES,
        outbuf_high_watermark=256 * 1024,  # below waitress's threshold for spilling to a temporary file
        log_socket_errors=False,
        asyncore_loop_timeout=5,
    )
    for listener in channels.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = FairChannel
    server.run()


def _keep_heap_small() -> None:
    """Left alone, glibc keeps the password hash's 8 MB in each thread for good. musl needs no telling."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 128 * 1024)
        mallopt(M_ARENA_MAX, 1)
