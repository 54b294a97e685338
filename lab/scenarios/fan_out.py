"""One honest host that deals with many others, or with one over many connections or ports."""

import socket

from lab import servers
from lab.catalogue import HEADERS_ONLY, scenario
from lab.host import Host
from lab.scenarios.arp import spare_addresses
from lab.scenarios.transfers import media_packet
from lab.scene import Scene, drop, throttle
from lab.standins import dns
from lab.standins.browser import Browser
from lab.standins.sockets import datagram_socket, dial, drain, receive, serve, serve_datagrams
from lab.standins.webapp import DIGEST_PATH, WebApp
from lanwarden.classes import BENIGN

STUN_COOKIE = bytes.fromhex("2112a442")


@scenario(BENIGN)
def popular_server(scene: Scene) -> None:
    scene.version = scene.pick(4, 4, 6)
    server, clients = scene.lan(), [scene.lan() for _ in range(scene.count(10, 25))]
    app, gap = WebApp(scene, server), scene.spread(1, 6)
    app.asset_size = scene.count(300, 2000)
    dns.serve_names(scene, server)

    def use(_: Host) -> None:
        for _turn in scene.every(gap, 0.9):
            dns.look_up(scene, server, f"{scene.word()}.example", dns.A, dns.AAAA)
            with Browser(scene, app) as browser:
                browser.visit(scene.rng.randrange(3))

    scene.begin(f"{len(clients)} clients at once")
    scene.act_each(clients, use, 15)


@scenario(BENIGN, snap=HEADERS_ONLY)
def parallel_download(scene: Scene) -> None:
    client, server = scene.pair(inward=0.1, outward=0.6)
    port, connections = servers.web(scene, server), scene.count(8, 32)
    throttle(server, scene.spread(5, 60))

    def fetch() -> None:
        for _ in scene.every(0, times=3):
            span = f"Range: bytes={scene.rng.randrange(90_000)}-\r\nConnection: close"
            with dial(scene, server, port) as connection:
                connection.sendall(f"GET {servers.LARGE_FILE} HTTP/1.1\r\nHost: files\r\n{span}\r\n\r\n".encode())
                drain(connection)

    scene.begin(f"{connections} connections")
    scene.act(client, fetch, 10, connections)


@scenario(BENIGN)
def digest_polling(scene: Scene) -> None:
    """A recorder fetches snapshots, and is challenged with a 401 before every one."""
    recorder, camera = scene.pair(inward=0.1, outward=0)
    app, gap = WebApp(scene, camera), scene.spread(0.2, 3)
    app.asset_size = scene.count(2000, 6000)

    def poll() -> None:
        with Browser(scene, app, human=False) as browser:
            for _ in scene.every(gap, 0.05):
                browser.get(DIGEST_PATH)
                proof = ", ".join(f'{name}="{scene.word(32, 32, dns.HEX)}"' for name in ("nonce", "cnonce", "response"))
                browser.get(
                    DIGEST_PATH, f'Authorization: Digest username="{servers.USER}", realm="camera", {proof}\r\n'
                )

    scene.begin(f"every {gap:.1f} s")
    scene.act(recorder, poll, 25)


@scenario(BENIGN)
def router_roll_call(scene: Scene) -> None:
    """The router checks which of the devices that it has ever seen are still there."""
    scene.vacancies()
    awake = [scene.lan().ipv4 for _ in range(scene.count(2, 8))]
    known = awake + spare_addresses(scene, scene.rng.randint(28, 52))
    scene.rng.shuffle(known)

    def call_roll() -> None:
        with datagram_socket(scene) as udp:
            for turn in scene.every(scene.spread(0.01, 0.4), 0.8, len(known) * 2):
                udp.sendto(b"", (known[turn % len(known)], 137))
        scene.pause(3)

    scene.begin(f"{len(known)} devices, {len(awake)} awake")
    scene.act(scene.lab.router, call_roll, 30)


@scenario(BENIGN, takes=8)
def hub_start_up(scene: Scene) -> None:
    """A home-automation hub contacts each device that it was set up with. A few are unplugged."""
    scene.vacancies()
    hub = scene.lan()
    ports = scene.rng.sample((80, 6053, 6668, 9999, 1400, 8009, 55443), scene.count(1, 5))
    numbers = scene.rng.sample(range(100, 150), scene.rng.randint(10, 20))
    gadgets, present = scene.lan(), [str(scene.lab.lan[0][number]) for number in numbers]
    scene.lab.add_addresses(gadgets, *present)
    known = present + spare_addresses(scene, scene.count(1, 3))

    def report(connection: socket.socket) -> None:
        while receive(connection):
            connection.sendall(scene.rng.randbytes(scene.count(20, 900)))

    def contact() -> None:
        address = known.pop()
        scene.pause(scene.rng.uniform(0, span))
        with dial(scene, address, scene.pick(*ports), seconds=4) as connection:
            for _ in scene.every(scene.spread(0.05, 5), 0.1, 4):
                connection.sendall(scene.rng.randbytes(scene.count(10, 120)))
                receive(connection)

    for port in ports:
        serve(scene, gadgets, port, report)
    span = scene.spread(0.05, 3)
    scene.begin(f"{len(known)} devices within {span:.1f} s")
    scene.act(hub, contact, 20, len(known))


@scenario(BENIGN, takes=8, snap=HEADERS_ONLY)
def hole_punching(scene: Scene) -> None:
    """A call starts with STUN checks to a run of the peer's ports, of which one answers."""
    caller, peer = scene.pair(inward=0, outward=1, ipv6=0.1)
    first, tried = scene.rng.randrange(10_000, 60_000), scene.count(6, 60)
    chosen = first + scene.rng.randrange(tried)
    serve_datagrams(scene, peer, chosen, lambda data: b"\1\1" + data[2:] if data[4:8] == STUN_COOKIE else data)
    if scene.chance(0.7):
        drop(peer, f"udp dport != {chosen}")

    def connect() -> None:
        with datagram_socket(scene) as udp:
            for turn in scene.every(scene.spread(0.005, 0.05), 0.1, tried * scene.pick(1, 2, 3)):
                check = b"\0\1\0\x50" + STUN_COOKIE + scene.rng.randbytes(92)
                udp.sendto(check, (scene.at(peer), first + turn % tried))
            for number in scene.every(0.02, 0.1, 300):
                udp.sendto(media_packet(scene, number, scene.rng.randint(60, 160)), (scene.at(peer), chosen))

    scene.begin(f"{tried} ports tried")
    scene.act(caller, connect, 20)
