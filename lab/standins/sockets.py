"""Listening and dialling for stand-ins."""

import contextlib
import socket
from collections.abc import Callable
from functools import partial

from lab.host import Host
from lab.scene import Scene

PATIENCE = 15


def family(scene: Scene) -> socket.AddressFamily:
    return socket.AF_INET if scene.version == 4 else socket.AF_INET6


def serve(scene: Scene, host: Host, port: int, handle: Callable[[socket.socket], object]) -> None:
    """Give each TCP connection to `handle`, in a thread of its own."""
    listener = host.call(lambda: socket.create_server(("", port), family=family(scene), backlog=512))
    listener.settimeout(1)

    def converse(connection: socket.socket) -> None:
        with connection:
            connection.settimeout(120)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            handle(connection)

    def accept() -> None:
        with listener:
            while True:
                scene.pause(0)
                with contextlib.suppress(TimeoutError):
                    scene.alongside(host, partial(converse, listener.accept()[0]))

    scene.alongside(host, accept)


def serve_datagrams(scene: Scene, host: Host, port: int, answer: Callable[[bytes], bytes | None]) -> None:
    listener = host.call(lambda: datagram_socket(scene, port=port))

    def listen() -> None:
        with listener:
            while True:
                scene.pause(0)
                with contextlib.suppress(TimeoutError):
                    data, sender = listener.recvfrom(65535)
                    if reply := answer(data):
                        listener.sendto(reply, sender)

    scene.alongside(host, listen)


def datagram_socket(scene: Scene, address: str = "", port: int = 0) -> socket.socket:
    udp = socket.socket(family(scene), socket.SOCK_DGRAM)
    udp.bind((address, port))
    udp.settimeout(1)
    return udp


def dial(scene: Scene, host: Host | str, port: int, source: str = "", seconds: float = PATIENCE) -> socket.socket:
    address = host if isinstance(host, str) else scene.at(host)
    connection = socket.create_connection((address, port), seconds, (source, 0) if source else None)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def receive(connection: socket.socket, size: int = 65536) -> bytes:
    """The next bytes; the connection's end is an error."""
    if data := connection.recv(size):
        return data
    raise ConnectionResetError


def receive_exactly(connection: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        data += receive(connection, size - len(data))
    return bytes(data)


def receive_until(connection: socket.socket, *endings: bytes) -> bytes:
    data = b""
    while not any(ending in data for ending in endings):
        data += receive(connection)
    return data


def drain(connection: socket.socket) -> None:
    while connection.recv(65536):
        pass
