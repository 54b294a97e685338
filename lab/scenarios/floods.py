"""Packet and connection floods from one, many or forged lab addresses."""

import contextlib
from collections.abc import Callable

from lab.catalogue import HEADERS_ONLY, scenario
from lab.host import Host
from lab.scene import Scene, drop, throttle
from lab.standins import dns, frames
from lab.standins.sockets import datagram_socket, dial, drain, serve, serve_datagrams
from lanwarden.capture.packets import ACK, FIN, ICMP, PSH, RST, SYN, TCP, UDP
from lanwarden.model.live.manifest import MANY

KINDS = ("syn", "udp", "ack", "icmp", "syn", "udp to any port", "rst", "syn with options")
PACKETS = 6000

Segment = Callable[[int], tuple[int, bytes]]


def target_port(scene: Scene, victim: Host) -> int:
    """A port that is open, closed or filtered."""
    port = scene.pick(80, 80, 80, 443, 22, 53, 8080, 25565, scene.rng.randrange(1024, 65536))
    state = scene.pick("open", "open", "closed", "filtered")
    if state == "open":
        serve(scene, victim, port, drain)
    elif state == "filtered":
        drop(victim, "meta l4proto { tcp, udp }")
    return port


def segments(scene: Scene, kind: str, port: int) -> Segment:
    size = scene.pick(0, 18, 64, 120, 512, 1024, 1400)
    payload = scene.pick(bytes(size), b"X" * size, scene.rng.randbytes(size))
    step = scene.pick(1, 7919, 7919, 0 if kind.startswith("udp") else 1)
    flags = {"ack": scene.pick(ACK, ACK | PSH), "rst": scene.pick(RST, FIN)}

    def segment(number: int) -> tuple[int, bytes]:
        source_port = 1024 + (2000 + number * step) % 64000
        if kind == "icmp":
            return ICMP, frames.echo(scene, number, payload)
        if kind.startswith("udp"):
            return UDP, frames.udp(source_port, port if kind == "udp" else scene.rng.randrange(65536), payload)
        options = frames.SYN_OPTIONS * kind.endswith("options")
        return TCP, frames.tcp(scene, source_port, port, flags.get(kind, SYN), options)

    return segment


def flood(
    scene: Scene, sender: Host, sources: list[str], victim: Host, segment: Segment, note: str, modest: bool = False
) -> None:
    rate = scene.count(60, 2000) if modest else scene.count(300, 40_000)
    packets: list[bytes] = []
    while len(packets) < min(PACKETS, rate * 10):
        packets += frames.ip(scene, scene.rng.choice(sources), scene.at(victim), *segment(len(packets)))
    attackers = sources if len(sources) == 1 else [MANY]
    scene.begin(f"{note}, {rate} packets a second from {len(sources)} addresses", attackers, [victim])
    scene.act(sender, lambda: frames.send_paced(scene, packets, rate), 12)


def crowd_addresses(scene: Scene, low: int, high: int, answers: bool = False) -> tuple[Host, list[str]]:
    host, network = scene.crowd(answers)
    return host, [str(network[n]) for n in scene.rng.sample(range(1, network.num_addresses), scene.count(low, high))]


def hping(scene: Scene, *kinds: str) -> None:
    attacker, victim = scene.pair(ipv6=0)
    kind = scene.rotate(*kinds).format(port=target_port(scene, victim))
    options = f"{kind} -d {scene.pick(0, 0, 120, 1200)} -i u{scene.count(10, 4000)} -c {PACKETS}"
    scene.begin(f"hping3 {options}", [attacker], [victim])
    scene.tool(attacker, "hping3", "-nq", *options.split(), victim.ipv4, seconds=10, check=False)


@scenario("ddos", takes=10, snap=HEADERS_ONLY)
def hping_flood(scene: Scene) -> None:
    hping(scene, "-S -p {port}", "--udp -p {port}", "--icmp", "-A -p {port}", "-S", "-FPU -p {port}")


@scenario("ddos", snap=HEADERS_ONLY)
def hping_reply_flood(scene: Scene) -> None:
    hping(scene, "-R -p {port}", "-SA -p 80")


@scenario("ddos", snap=HEADERS_ONLY)
def identical_syn_flood(scene: Scene) -> None:
    """One crafted packet, sent in a loop."""
    attacker, victim = scene.pair()
    source_port = scene.pick(20, 1234, scene.rng.randrange(1024, 65536))
    syn = frames.tcp(scene, source_port, target_port(scene, victim), SYN, payload=b"X" * scene.pick(0, 0, 1024))
    flood(scene, attacker, [scene.at(attacker)], victim, lambda _: (TCP, syn), "one SYN", scene.seed % 2 == 0)


@scenario("ddos", takes=6, snap=HEADERS_ONLY)
def single_flood(scene: Scene) -> None:
    attacker, victim = scene.pair(ipv6=0.5)
    kind = scene.rotate(*KINDS)
    flood(scene, attacker, [scene.at(attacker)], victim, segments(scene, kind, target_port(scene, victim)), kind)


@scenario("ddos", takes=12, snap=HEADERS_ONLY)
def distributed_flood(scene: Scene) -> None:
    scene.version = scene.pick(4, 4, 4, 6)
    victim = scene.lan()
    crowd, sources = crowd_addresses(scene, *scene.pick((8, 200), (2000, 4000)), answers=scene.chance(0.2))
    sender = scene.lan() if scene.chance(0.2) else crowd
    kind = scene.rotate(*KINDS)
    flood(scene, sender, sources, victim, segments(scene, kind, target_port(scene, victim)), kind)


@scenario("ddos", takes=10, snap=HEADERS_ONLY)
def reflection_flood(scene: Scene) -> None:
    """What the victim of a reflection attack receives: answers to questions it never asked."""
    scene.version = scene.pick(4, 4, 4, 4, 6)
    victim = scene.lan()
    crowd, sources = crowd_addresses(scene, 30, 3000)
    if scene.chance(0.7):
        drop(victim, "meta l4proto { tcp, udp }")
    large = [dns.text_record(scene.word(1200, 3800))]
    service, source_port, payload = scene.rotate(
        ("DNS", 53, dns.reply(dns.query(1, "large.example", dns.ANY), lambda _: large)),
        ("NTP", 123, b"\xd7\x00\x03\x2a" + bytes(436)),
        ("SYN-ACK", scene.pick(80, 443), b""),
        ("SSDP", 1900, f"HTTP/1.1 200 OK\r\nST: upnp:rootdevice\r\nUSN: uuid:{scene.word(200, 280)}\r\n\r\n".encode()),
        ("memcached", 11211, bytes(8) + b"VALUE a 0 1400\r\n" + b"z" * 1376),
        ("binary", scene.pick(161, 389, 500, 3702, 47808), scene.rng.randbytes(scene.count(100, 1400))),
    )
    fixed_port = scene.pick(0, 0, 80, scene.rng.randrange(1024, 65536))

    def segment(_: int) -> tuple[int, bytes]:
        port = fixed_port or scene.rng.randrange(1024, 65536)
        if payload:
            return UDP, frames.udp(source_port, port, payload)
        return TCP, frames.tcp(scene, source_port, port, SYN | ACK, frames.SYN_OPTIONS[:4])

    flood(scene, crowd, sources, victim, segment, f"{service} answers")


@scenario("ddos", takes=8)
def connection_flood(scene: Scene) -> None:
    """Real handshakes that carry nothing, or that a closed port refuses."""
    attacker, victim = scene.pair()
    port = scene.pick(80, 80, 443, 8080, 22)
    manner = scene.rotate("closed at once", "held", "refused", "from many")
    sources = [""]
    if manner == "from many":
        victim = scene.lan()
        attacker, sources = crowd_addresses(scene, 10, 500, answers=True)
    if manner != "refused":
        serve(scene, victim, port, drain)
    rate = scene.count(40, 900)

    def connect() -> None:
        with contextlib.ExitStack() as held:
            for _ in scene.every(1 / rate, 0.5, 800):
                with contextlib.suppress(ConnectionError, TimeoutError):
                    connection = held.enter_context(dial(scene, victim, port, scene.rng.choice(sources), 1))
                    if manner != "held":
                        connection.close()

    scene.begin(f"{rate} connections a second, {manner}", [MANY if sources[0] else attacker], [victim])
    scene.act(attacker, connect, 15)


@scenario("ddos", takes=12, snap=HEADERS_ONLY)
def modest_flood(scene: Scene) -> None:
    attacker, victim = scene.pair()
    kind = scene.rotate("syn", "ack", "icmp", "udp", "syn with options", "udp")
    segment = segments(scene, kind, target_port(scene, victim))
    flood(scene, attacker, [scene.at(attacker)], victim, segment, kind, modest=True)


@scenario("ddos", takes=8, snap=HEADERS_ONLY)
def modest_distributed_flood(scene: Scene) -> None:
    victim = scene.lan()
    crowd, sources = crowd_addresses(scene, 5, 3000)
    kind = scene.rotate(*KINDS)
    flood(scene, crowd, sources, victim, segments(scene, kind, target_port(scene, victim)), kind, modest=True)


@scenario("ddos", snap=HEADERS_ONLY)
def ping_flood(scene: Scene) -> None:
    attacker, victim = scene.pair()
    throttle(attacker, scene.spread(2, 40))
    gap = f"-i {scene.spread(0.002, 0.01):.3f}"
    options = scene.rotate("-f", f"{gap} -s 1472", "-f -s 65500", gap, f"{gap} -s 20000", "-f -s 1000")
    scene.begin(f"ping {options}", [attacker], [victim])
    scene.tool(attacker, "ping", "-nq", "-c", 4000, *options.split(), scene.at(victim), seconds=8, check=False)


@scenario("ddos", takes=8, snap=HEADERS_ONLY)
def text_flood(scene: Scene) -> None:
    """One message over and over on a few sockets, as LOIC's TCP and UDP modes send it."""
    attacker, victim = scene.pair()
    over_tcp, port = scene.rotate(True, False), scene.pick(80, 80, 443, 8080, 27015)
    message = " ".join(scene.word(2, 6) for _ in range(scene.count(2, 12))).encode()
    workers, rate = scene.count(1, 12), scene.count(150, 3000)
    serve(scene, victim, port, drain)
    if scene.chance(0.5):
        serve_datagrams(scene, victim, port, lambda _: None)

    def repeat() -> None:
        with dial(scene, victim, port) if over_tcp else datagram_socket(scene) as sender:
            for _ in scene.every(workers / rate, 0.3, PACKETS // workers):
                sender.sendto(message, (scene.at(victim), port))

    scene.begin(f"{'TCP' if over_tcp else 'UDP'}, {rate} messages a second", [attacker], [victim])
    scene.act(attacker, repeat, 10, workers)
