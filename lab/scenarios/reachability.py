"""Honest traffic that touches many hosts or ports, or that nobody answers."""

import contextlib
import socket
from functools import partial

from lab.catalogue import scenario
from lab.host import Host
from lab.scene import Scene, drop
from lab.standins import dns
from lab.standins.sockets import datagram_socket, dial, family, receive, serve, serve_datagrams
from lanwarden.classes import BENIGN


@scenario(BENIGN, takes=8)
def pings(scene: Scene) -> None:
    client, server = scene.pair(inward=0.1, outward=0.5)
    options = scene.rotate(
        "-i 1", "-i 0.2", "-i 0.5 -s 1472", "-i 0.05", "-i 1 -s 8000", "-i 0.04 -c 300", "-i 0.2 -s 1400"
    )
    if scene.chance(0.2):
        drop(server, "icmp type echo-request")
    scene.begin(f"ping {options}")
    scene.tool(client, "ping", "-nq", "-w", 20, *options.split(), scene.at(server), check=False)


@scenario(BENIGN, takes=8)
def traceroute(scene: Scene) -> None:
    client, server = scene.pair(inward=0, outward=1)
    if scene.chance(0.5):
        drop(server, "meta l4proto { udp, tcp, icmp }")
    else:
        drop(
            server,
            f"{'ip ttl' if scene.version == 4 else 'ip6 hoplimit'} < {scene.rng.randint(5, 14)} udp dport > 1024",
        )
    options = scene.rotate("", "-I", "-N 1 -w 0.3", "-T", "")
    scene.begin(f"traceroute {options}")
    for _ in scene.every(3, 0.5, scene.pick(1, 2)):
        scene.tool(client, "traceroute", "-n", *options.split(), scene.at(server), seconds=20)


@scenario(BENIGN, takes=8)
def internet_outage(scene: Scene) -> None:
    """The uplink is dead, and every device retries its name server, its cloud and its clock."""
    scene.version = scene.pick(4, 4, 4, 6)
    _, cloud = scene.crowd(answers=scene.rotate(False, False, True))
    devices = [scene.lan() for _ in range(scene.count(3, 9))]

    def retry(_: Host) -> None:
        resolver, *services = (str(cloud[scene.rng.randrange(1, 4000)]) for _ in range(scene.count(2, 14)))
        names = [f"{scene.word()}.{scene.word()}.example" for _ in services]
        ports = scene.pick((443,), (443, 80), (443, 8883, 5223))
        with contextlib.ExitStack() as stack:
            for _turn in scene.every(scene.spread(0.25, 3), 0.7):
                with datagram_socket(scene) as udp:
                    udp.sendto(dns.query(scene.rng.getrandbits(16), scene.pick(*names), dns.A), (resolver, dns.PORT))
                    if scene.chance(0.2):
                        udp.sendto(b"\x23" + bytes(47), (scene.pick(*services), 123))
                attempt = stack.enter_context(socket.socket(family(scene)))
                attempt.setblocking(False)
                attempt.connect_ex((scene.pick(*services), scene.pick(*ports)))

    scene.begin(f"{len(devices)} devices retry")
    scene.act_each(devices, retry, 35)


@scenario(BENIGN, takes=10)
def peer_churn(scene: Scene) -> None:
    """File sharing: many peers on odd ports, of which a good part are gone. Some peers call in."""
    scene.version = scene.pick(4, 4, 4, 6)
    device = scene.lan()
    swarm, network = scene.crowd(answers=True)
    live_ports = [6881, 51413, *scene.rng.sample(range(10000, 32000), 10)]
    own_port, rate, alive = scene.rng.randrange(10000, 32000), scene.spread(2, 25), scene.rng.uniform(0.25, 0.7)
    gone = next(network.subnets())
    drop(swarm, f"{'ip' if scene.version == 4 else 'ip6'} daddr {gone}")

    def greeting() -> bytes:
        return b"\x13BitTorrent protocol" + scene.rng.randbytes(48) if scene.seed % 2 else scene.rng.randbytes(200)

    def share(connection: socket.socket) -> None:
        connection.sendall(greeting())
        for _ in scene.every(0.4, 0.9, scene.count(1, 8)):
            receive(connection)
            connection.sendall(scene.rng.randbytes(scene.pick(5, 17, 17, 300, 4000)))

    def question() -> bytes:
        return b"d1:ad2:id20:" + scene.rng.randbytes(scene.pick(20, 55)) + b"e1:q9:find_node1:y1:qe"

    def visit(target: str, port: int, source: str = "") -> None:
        with dial(scene, target, port, source, 4) as connection:
            share(connection)

    def answer_from(address: str, port: int) -> None:
        with datagram_socket(scene, address, port) as udp:
            udp.sendto(b"d1:rd2:id20:" + scene.rng.randbytes(scene.count(40, 300)), (scene.at(device), own_port))

    for port in live_ports:
        serve(scene, swarm, port, share)
    serve(scene, device, own_port, share)
    drop(swarm, "meta l4proto udp")

    def churn() -> None:
        with datagram_socket(scene, port=own_port) as udp:
            for _ in scene.every(1 / rate, 1, 400):
                answers = scene.chance(alive)
                peer = str(network[scene.rng.randrange(2048 if answers else 1, 4096)])
                port = scene.pick(*live_ports) if answers else scene.rng.randrange(1025, 65536)
                if scene.chance(0.5):
                    udp.sendto(question(), (peer, port))
                    if answers:
                        scene.alongside(swarm, partial(answer_from, peer, port))
                elif answers and scene.chance(0.3):
                    scene.alongside(swarm, partial(visit, scene.at(device), own_port, peer))
                else:
                    scene.alongside(device, partial(visit, peer, port))

    scene.begin(f"{rate:.0f} peers a second, {alive:.0%} alive")
    scene.act(device, churn, 30)


@scenario(BENIGN, takes=10)
def keep_alives(scene: Scene) -> None:
    """A gadget's standing link to its cloud: a small message at fixed intervals, and rarely an event."""
    device, cloud = scene.pair(inward=0, outward=0.85)
    style, gap, size = (
        scene.rotate("tls", "udp", "binary", "tls", "websocket"),
        scene.spread(2, 15),
        scene.count(8, 120),
    )
    port = scene.pick(*{"tls": (443, 8883, 5223), "websocket": (80, 8123)}.get(style, (6668, 8053, 32100, 3478)))

    def message() -> bytes:
        body = scene.rng.randbytes(size * (5 if scene.chance(0.1) else 1))
        prefix = {"tls": b"\x17\3\3", "websocket": b"\x82\x7e"}.get(style, b"\0\0\x55\xaa")
        return prefix + len(body).to_bytes(2) + body

    def acknowledge(connection: socket.socket) -> None:
        while data := receive(connection):
            upgrade = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
            connection.sendall(upgrade if data.startswith(b"GET") else message())

    def stay_connected() -> None:
        with datagram_socket(scene) if style == "udp" else dial(scene, cloud, port) as connection:
            if style == "udp":
                connection.connect((scene.at(cloud), port))
            if style == "websocket":
                connection.send(b"GET /ws HTTP/1.1\r\nHost: hub\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
                receive(connection)
            for _ in scene.every(gap, 0.01):
                connection.send(message())
                receive(connection)

    serve(scene, cloud, port, acknowledge)
    serve_datagrams(scene, cloud, port, lambda _: message())
    scene.begin(f"{style} every {gap:.0f} s")
    scene.act(device, stay_connected, min(120, 25 + gap * 10))
