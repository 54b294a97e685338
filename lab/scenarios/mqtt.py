"""Abuse of a Mosquitto broker, and the honest traffic of its devices."""

import contextlib
import socket

from lab import servers
from lab.catalogue import scenario
from lab.host import Host
from lab.scenarios.guessing import word_list
from lab.scene import Scene, throttle
from lab.standins.logins import wrong_password
from lab.standins.sockets import dial, receive
from lanwarden.classes import BENIGN

CONNECT, PUBLISH, SUBSCRIBE, PING, DISCONNECT = 0x10, 0x30, 0x82, 0xC0, 0xE0


def packet(kind: int, body: bytes = b"") -> bytes:
    size, length = len(body), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([kind]) + length + bytes([size]) + body


def text(value: str) -> bytes:
    return len(value).to_bytes(2) + value.encode()


class Broker:
    def __init__(self, scene: Scene, host: Host, anonymous: bool) -> None:
        self.scene = scene
        self.host = host
        self.port = scene.pick(1883, 1883, 1883, 1884, 11883)
        self.password = "" if anonymous else scene.password
        servers.mqtt(scene, host, self.port, anonymous)

    def greeting(self, password: str) -> bytes:
        account = text(servers.USER) + text(password) if password else b""
        flags = bytes([4, 0xC2 if password else 2, 0, 60])
        return packet(CONNECT, text("MQTT") + flags + text(self.scene.word(6, 22)) + account)

    def connect(self, password: str = "") -> socket.socket:
        connection = dial(self.scene, self.host, self.port)
        connection.sendall(self.greeting(password or self.password))
        receive(connection)
        return connection

    def client_options(self) -> list[str]:
        account = f"-u {servers.USER} -P {self.password}" * bool(self.password)
        return f"-h {self.scene.at(self.host)} -p {self.port} {account}".split()


def reading(scene: Scene, topic: str, number: int = 0) -> bytes:
    """A sensor's message; with a `number`, one that asks to be acknowledged."""
    value = f"{scene.rng.uniform(0, 99):.1f}"
    body = scene.pick(value, f'{{"value":{value},"battery":{scene.rng.randrange(100)},"state":"ON"}}').encode()
    return packet(PUBLISH | 2 * bool(number), text(topic) + number.to_bytes(2) * bool(number) + body)


@scenario("mqtt_abuse")
def mqtt_connect_flood(scene: Scene) -> None:
    attacker, victim = scene.pair()
    broker, rate, holds = Broker(scene, victim, True), scene.count(30, 800), scene.rotate(True, False)

    def connect() -> None:
        with contextlib.ExitStack() as held:
            for _ in scene.every(1 / rate, 0.4, 700):
                connection = held.enter_context(broker.connect())
                if not holds:
                    connection.close()

    scene.begin(f"{rate} sessions a second{', held open' * holds}", [attacker], [victim])
    scene.act(attacker, connect, 12)


@scenario("mqtt_abuse", takes=8)
def mqtt_guessing(scene: Scene) -> None:
    tool = scene.rotate("script", "mosquitto_sub", "script", "ncrack")
    attacker, victim = scene.pair(ipv6=0.25 * (tool != "ncrack"))
    broker, gap = Broker(scene, victim, False), scene.spread(0.01, 1)
    scene.begin(f"guessing by {tool}", [attacker], [victim])
    if tool == "ncrack":
        words = word_list(scene, attacker, 60, 300)
        scene.tool(attacker, "ncrack", "--user", servers.USER, "-P", words, f"mqtt://{victim.ipv4}:{broker.port}")
        return
    for _ in scene.every(gap, 0.3, scene.count(25, 60)):
        if tool == "script":
            scene.act(attacker, lambda: broker.connect(wrong_password(scene)).close())
        else:
            scene.tool(attacker, tool, *broker.client_options(), "-P", wrong_password(scene), "-t", "#", check=False)


@scenario("mqtt_abuse")
def mqtt_publish_flood(scene: Scene) -> None:
    attacker, victim = scene.pair()
    broker, size, rate = Broker(scene, victim, scene.chance(0.7)), scene.count(10, 8000), scene.count(300, 5000)
    throttle(attacker, scene.spread(2, 30))

    def publish() -> None:
        with broker.connect() as connection:
            for _ in scene.every(1 / rate, 0.3):
                connection.sendall(packet(PUBLISH, text(f"home/{scene.word()}") + b"A" * size))

    scene.begin(f"{rate} messages of {size} bytes a second", [attacker], [victim])
    if scene.rotate(True, False):
        scene.act(attacker, publish, 8)
    else:
        message = f"-t home/lamp -m {scene.word(size, size)} -q {scene.pick(0, 1)} --repeat 5000"
        scene.tool(attacker, "mosquitto_pub", *broker.client_options(), *message.split(), seconds=8)


@scenario("mqtt_abuse")
def mqtt_malformed(scene: Scene) -> None:
    attacker, victim = scene.pair()
    broker = Broker(scene, victim, True)

    def send() -> None:
        for _ in scene.every(scene.spread(0.02, 0.7), 0.5, 80):
            junk = scene.rng.randbytes(scene.count(2, 200))
            first, broken = scene.pick(
                (True, packet(CONNECT, text("MQTT") + bytes([scene.pick(0, 4, 99), 0xFF]) + junk)),
                (True, packet(CONNECT, text("MQTT") + b"\4\2\0\x3c\xff\xff" + junk)),
                (False, b"\x30\xff\xff\xff\xff\x7f" + junk),
                (False, packet(PUBLISH | 6, text("home/lamp") + junk)),
                (False, packet(PUBLISH, text("home/#") + junk)),
                (False, packet(PUBLISH, b"\xff\xf0" + junk)),
                (False, packet(SUBSCRIBE & 0xF0, junk)),
                (False, packet(scene.pick(0, 0xF0, 0x20), junk)),
                (False, broker.greeting("")),
            )
            with contextlib.suppress(OSError), dial(scene, victim, broker.port) if first else broker.connect() as peer:
                peer.settimeout(0.5)
                peer.sendall(broken)
                receive(peer)

    scene.begin("malformed packets", [attacker], [victim])
    scene.act(attacker, send, 20)


@scenario(BENIGN, takes=10)
def mqtt_telemetry(scene: Scene) -> None:
    device, server = scene.pair(inward=0, outward=0.3)
    broker = Broker(scene, server, scene.chance(0.5))
    scene.launch(scene.lan(), "mosquitto_sub", *broker.client_options(), "-t", "#", "-k", 10)
    style = scene.rotate("steady", "hub", "one shot", "steady", "discovery")
    gap = scene.spread(0.05, 0.4) if style == "hub" else scene.spread(0.5, 6)
    topics = [f"home/{scene.word()}/{scene.word()}" for _ in range(scene.count(1, 30))]
    acknowledged = scene.chance(0.4)

    def report() -> None:
        for _ in scene.every(gap, 0.05):
            with broker.connect() as connection:
                for topic in topics * 4 * (style == "discovery"):
                    connection.sendall(packet(PUBLISH | 1, text(f"{topic}/config") + scene.word(100, 400).encode()))
                for turn in scene.every(gap, 0.9 * (style == "hub"), 1 if style == "one shot" else 900):
                    connection.sendall(reading(scene, scene.pick(*topics), (turn + 1) * acknowledged))
                    if turn % 10 == 9:
                        connection.sendall(packet(PING))
                    if acknowledged or turn % 10 == 9:
                        receive(connection)
                connection.sendall(packet(DISCONNECT))

    scene.begin(f"{style}, every {gap:.2f} s")
    scene.act(device, report, 45)


@scenario(BENIGN)
def mqtt_reconnect_storm(scene: Scene) -> None:
    """The broker comes back after an outage; until then every device keeps retrying."""
    scene.version = scene.pick(4, 4, 6)
    server, devices = scene.lan(), [scene.lan() for _ in range(scene.count(4, 14))]
    broker = Broker(scene, server, scene.chance(0.5))
    refusal = f"table inet outage {{ chain input {{ type filter hook input priority 0; tcp dport {broker.port} "
    server.run("nft", refusal + "reject with tcp reset; }; }")

    def retry(_: Host) -> None:
        for _turn in scene.every(scene.spread(0.5, 3), 0.1):
            with contextlib.suppress(ConnectionError), broker.connect() as connection:
                for number in range(1, scene.count(2, 15)):
                    connection.sendall(packet(SUBSCRIBE, number.to_bytes(2) + text(f"cmd/{scene.word()}") + b"\0"))
                    connection.sendall(reading(scene, f"state/{scene.word()}"))
                    receive(connection)
                scene.pause(60)

    scene.begin(f"{len(devices)} devices")
    scene.act_each(devices, retry, scene.spread(4, 20))
    server.run("nft", "delete table inet outage")
    scene.pause(6)
