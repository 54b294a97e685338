"""TLS heartbeats against a mock server: honest ones, and Heartbleed's over-read, which gets filler back."""

import socket
import ssl
import struct

from lab.catalogue import scenario
from lab.host import Host
from lab.scene import Scene
from lab.standins.sockets import dial, receive_exactly, serve
from lab.standins.webapp import certificate
from lanwarden.classes import BENIGN

CHANGE_CIPHER, ALERT, HANDSHAKE, DATA, HEARTBEAT = range(20, 25)
CLIENT_HELLO, SERVER_HELLO, CERTIFICATE, HELLO_DONE, KEY_EXCHANGE = 1, 2, 11, 14, 16
HEARTBEAT_EXTENSION = bytes.fromhex("0005 000f 0001 01")
LARGEST_RECORD = 16384
PADDING = 16


def sized(data: bytes, width: int) -> bytes:
    return len(data).to_bytes(width) + data


def read_record(connection: socket.socket) -> tuple[int, bytes]:
    kind, _, size = struct.unpack("!BHH", receive_exactly(connection, 5))
    return kind, receive_exactly(connection, size)


class Session:
    """Both ends of a TLS-shaped exchange. Once `encrypted`, record bodies are random bytes of the right length."""

    def __init__(self, scene: Scene, server: Host, encrypted: bool, answer: str) -> None:
        self.scene = scene
        self.server = server
        self.port = scene.pick(443, 443, 443, 8443, 4433, 993, 444)
        self._version = bytes([3, scene.pick(1, 2, 2, 3)])
        self._encrypted = encrypted
        self._overhead = scene.pick(24, 29, 45) * encrypted
        self._answer = answer
        self._claimed = 0
        chain = sized(ssl.PEM_cert_to_DER_cert(server.path(certificate(server)[0]).read_text()), 3)
        self._chain = sized(chain * scene.count(1, 10), 3)
        serve(scene, server, self.port, self._serve)

    def record(self, kind: int, body: bytes) -> bytes:
        if self._encrypted and kind in (DATA, HEARTBEAT):
            body = self.scene.rng.randbytes(len(body) + self._overhead)
        return bytes([kind]) + self._version + sized(body, 2)

    def _handshake(self, kind: int, body: bytes) -> bytes:
        return self.record(HANDSHAKE, bytes([kind]) + sized(body, 3))

    def _finished(self) -> bytes:
        return self.record(CHANGE_CIPHER, b"\1") + self.record(HANDSHAKE, b"\xa7" + self.scene.rng.randbytes(47))

    def _serve(self, connection: socket.socket) -> None:
        self._version = read_record(connection)[1][4:6]
        hello = self._version + self.scene.rng.randbytes(32) + b"\0\0\x2f\0" + HEARTBEAT_EXTENSION
        flight = (SERVER_HELLO, hello), (CERTIFICATE, self._chain), (HELLO_DONE, b"")
        connection.sendall(b"".join(self._handshake(*message) for message in flight))
        while True:
            kind, body = read_record(connection)
            if kind == CHANGE_CIPHER:
                connection.sendall(self._finished())
            elif kind == DATA:
                connection.sendall(self.record(DATA, bytes(self.scene.count(60, LARGEST_RECORD))))
            elif kind == HEARTBEAT and self._answer == "alert":
                connection.sendall(self.record(ALERT, b"\2\x0a"))
                return
            elif kind == HEARTBEAT and self._answer == "echo":
                size = self._claimed if self._encrypted else int.from_bytes(body[1:3])
                reply = b"\2" + sized(self.scene.rng.randbytes(size // 4).ljust(size, b"\0"), 2) + bytes(PADDING)
                pieces = (reply[at : at + LARGEST_RECORD] for at in range(0, len(reply), LARGEST_RECORD))
                connection.sendall(b"".join(self.record(HEARTBEAT, piece) for piece in pieces))

    def connect(self) -> socket.socket:
        connection = dial(self.scene, self.server, self.port)
        suites = b"".join(bytes([0xC0, number]) for number in range(self.scene.count(4, 90))) + b"\0\x2f"
        hello = self._version + self.scene.rng.randbytes(32) + b"\0" + sized(suites, 2) + b"\1\0" + HEARTBEAT_EXTENSION
        connection.sendall(self._handshake(CLIENT_HELLO, hello))
        while read_record(connection)[1][0] != HELLO_DONE:
            pass
        if self._encrypted:
            connection.sendall(self._handshake(KEY_EXCHANGE, self.scene.rng.randbytes(258)) + self._finished())
            read_record(connection)
            read_record(connection)
        return connection

    def beat(self, connection: socket.socket, claimed: int, carried: int) -> None:
        self._claimed = claimed
        connection.sendall(self.record(HEARTBEAT, b"\1" + claimed.to_bytes(2) + self.scene.rng.randbytes(carried)))
        if self._answer == "echo":
            for _ in range(0, claimed + 3 + PADDING, LARGEST_RECORD):
                read_record(connection)
        else:
            self.scene.pause(1)


@scenario("heartbleed", takes=20)
def heartbeat_over_read(scene: Scene) -> None:
    attacker, victim = scene.pair(inward=0.4, outward=0.25)
    encrypted, answer = scene.rotate(
        (False, "echo"), (True, "echo"), (False, "echo"), (False, "silence"), (True, "echo"), (False, "alert")
    )
    session = Session(scene, victim, encrypted, answer)
    claimed = scene.pick(0x4000, 0x4000, 0xFFFF, 0x1000, scene.count(200, 16000))
    times, carried, reconnects = scene.pick(1, 1, 1, 3, 8), scene.pick(0, 0, 1, 17), scene.chance(0.5)

    def over_read() -> None:
        for _ in scene.every(scene.spread(0.2, 2), 0.2, times if reconnects else 1):
            with session.connect() as connection:
                scene.begin(f"claims {claimed} bytes; {answer}{', encrypted' * encrypted}", [attacker], [victim])
                for _ in scene.every(scene.spread(0.1, 1), 0.2, 1 if reconnects else times):
                    session.beat(connection, claimed, carried)

    scene.act(attacker, over_read)


@scenario("heartbleed", takes=2)
def nmap_heartbleed(scene: Scene) -> None:
    attacker, victim = scene.pair()
    port = Session(scene, victim, False, "echo").port
    scene.begin("nmap ssl-heartbleed", [attacker], [victim], rb"^\x18\x03")
    scene.tool(attacker, *f"nmap -n -Pn -{scene.version} -p {port} --script +ssl-heartbleed".split(), scene.at(victim))


@scenario(BENIGN, takes=8)
def honest_heartbeats(scene: Scene) -> None:
    client, server = scene.pair(outward=0.5)
    session = Session(scene, server, scene.rotate(True, True, False), "echo")
    size = scene.pick(18, 18, 32, scene.count(16, 1200))
    scene.begin(f"heartbeats of {size} bytes")

    def keep_alive() -> None:
        with session.connect() as connection:
            for _ in scene.every(scene.spread(0.5, 5), 0.05, 12):
                session.beat(connection, size, size + PADDING)
                if scene.chance(0.3):
                    connection.sendall(session.record(DATA, bytes(scene.count(40, 600))))
                    read_record(connection)

    scene.act(client, keep_alive, 25)
