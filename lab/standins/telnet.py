"""A mock of a small device's telnet login, and a client for it and for telnetd."""

import re
import socket

from lab.host import Host
from lab.scene import Scene
from lab.standins.sockets import receive, serve

NEGOTIATION = re.compile(rb"\xff([\xfb-\xfe])(.)", re.DOTALL)
WILL, WONT, DO, DONT = (bytes([code]) for code in range(0xFB, 0xFF))
ECHO_AND_GO_AHEAD = b"\x01\x03"
PROMPTS = (b"$ ", b"# ", b"> ")


def serve_device(scene: Scene, host: Host) -> int:
    port = scene.pick(23, 23, 23, 2323, 9527)
    login = scene.pick("\r\n(none) login: ", "\r\nrouter login: ", "\r\nUser Access Verification\r\n\r\nUsername: ")
    refusal = scene.pick("Login incorrect", "Login incorrect", "% Login invalid", "Authentication failed", "Denied.")
    tries, delay, negotiates = scene.pick(1, 3, 3, 5), scene.pick(0.02, 0.3, 1, 3), scene.chance(0.8)

    def line(connection: socket.socket, echo: bool) -> bytes:
        text = b""
        while not text.endswith((b"\n", b"\r", b"\r\0")):
            typed = NEGOTIATION.sub(b"", receive(connection))
            connection.sendall(typed * echo)
            text += typed
        return text.strip(b"\r\n\0")

    def converse(connection: socket.socket) -> None:
        connection.sendall(b"\xff\xfd\x01\xff\xfd\x1f\xff\xfb\x01\xff\xfb\x03" * negotiates)
        for _ in range(tries):
            connection.sendall(login.encode())
            line(connection, True)
            connection.sendall(b"Password: ")
            if line(connection, False) == scene.password.encode():
                connection.sendall(b"\r\n\r\nBusyBox v1.31.1 built-in shell (ash)\r\n\r\n# ")
                while line(connection, True) != b"exit":
                    connection.sendall("".join(f"{scene.word(8, 60)}\r\n" for _ in range(scene.count(1, 20))).encode())
                    connection.sendall(b"# ")
                return
            scene.pause(delay)
            connection.sendall(f"\r\n{refusal}\r\n".encode())

    serve(scene, host, port, converse)
    return port


def expect(connection: socket.socket, *endings: bytes) -> bytes:
    """Read up to a prompt, declining every option but the server's echo."""
    text = b""
    while not text.endswith(endings):
        data = receive(connection)
        answers = {WILL: DONT, DO: WONT}
        connection.sendall(
            b"".join(
                b"\xff" + (DO if verb == WILL and option in ECHO_AND_GO_AHEAD else answers[verb]) + option
                for verb, option in NEGOTIATION.findall(data)
                if verb in answers
            )
        )
        text += NEGOTIATION.sub(b"", data)
    return text


def type_line(scene: Scene, connection: socket.socket, text: str, key_gap: float) -> None:
    """Send a line key by key, or whole if `key_gap` is 0."""
    if key_gap:
        for turn in scene.every(key_gap, 0.7, len(text)):
            connection.sendall(text[turn].encode())
    connection.sendall(b"\r\n" if key_gap else f"{text}\r\n".encode())


def log_in(scene: Scene, connection: socket.socket, user: str, password: str, key_gap: float = 0) -> None:
    expect(connection, b"ogin: ", b"name: ")
    type_line(scene, connection, user, key_gap)
    expect(connection, b"assword: ")
    type_line(scene, connection, password, key_gap)
