"""DNS tunnels, and honest look-ups that are as many, as long or as odd."""

import base64
import itertools
import socket
import uuid
from collections.abc import Callable

from lab.catalogue import scenario
from lab.host import Host
from lab.scene import Scene, throttle
from lab.standins import dns
from lab.standins.sockets import datagram_socket, receive, serve
from lanwarden.classes import BENIGN

BASE32 = "abcdefghijklmnopqrstuvwxyz234567"


def tunnel_domain(scene: Scene) -> str:
    return f"{scene.word(1, 6)}.{scene.word(3, 12)}.example"


@scenario("dns_tunnel", takes=8)
def iodine(scene: Scene) -> None:
    client, server = scene.pair(inward=0, outward=0.7, ipv6=0)
    domain, secret = tunnel_domain(scene), ("-P", scene.password)
    scene.daemon(server, dns.PORT, "iodined", "-fc", *secret, "10.99.0.1/30", domain, protocol="udp")
    options = f"-T {scene.rotate('NULL', 'TXT', 'CNAME', 'MX', 'SRV', 'A')} -M {scene.pick(255, 255, 120)}"
    scene.begin(f"iodine {options}", [client], [server])
    scene.launch(client, "iodine", "-fr", *secret, *options.split(), server.ipv4, domain)
    scene.pause(scene.spread(3, 10))
    load = f"-i {scene.spread(0.05, 1.5):.2f} -s {scene.count(20, 1000)} -w 20"
    scene.tool(client, "ping", "-nq", *load.split(), "10.99.0.1", check=False)


@scenario("dns_tunnel")
def dns2tcp(scene: Scene) -> None:
    client, server = scene.pair(inward=0, outward=0.7, ipv6=0)
    domain, record = tunnel_domain(scene), scene.rotate("TXT", "TXT", "KEY")
    sent, returned = scene.count(10, 2000), scene.count(10, 5000)

    def respond(connection: socket.socket) -> None:
        while receive(connection):
            connection.sendall(scene.rng.randbytes(returned))

    serve(scene, server, 7000, respond)
    config = (
        f"listen = {server.ipv4}\nport = 53\ndomain = {domain}\nkey = {scene.password}\nresources = a:127.0.0.1:7000\n"
    )
    scene.daemon(server, dns.PORT, "dns2tcpd", "-F", "-f", scene.write(server, "tunnel.conf", config), protocol="udp")
    throttle(client, 1)
    scene.begin(f"dns2tcp {record}", [client], [server])
    options = f"-z {domain} -k {scene.password} -r a -l 7000 -T {record} {server.ipv4}"
    scene.daemon(client, 7000, "dns2tcpc", *options.split())

    def talk() -> None:
        with client.connect("127.0.0.1", 7000, 15) as connection:
            for _ in scene.every(scene.spread(0.3, 3), 0.9):
                connection.sendall(scene.rng.randbytes(sent))
                receive(connection)

    scene.act(client, talk, 25)


@scenario("dns_tunnel", takes=12)
def encoded_queries(scene: Scene) -> None:
    """Random bytes spelled out in names, as dnscat2 and simple exfiltration scripts send them."""
    client, server = scene.pair(inward=0, outward=0.5)
    domain, letters, gap = tunnel_domain(scene), scene.pick(dns.HEX, dns.HEX, BASE32), scene.spread(0.03, 1.2)
    kinds = scene.rotate((dns.TXT, dns.CNAME, dns.MX), (dns.TXT,), (dns.A,), (dns.TXT, dns.CNAME, dns.MX), (dns.AAAA,))
    busy, longest = scene.pick(0.1, 0.5, 1) if dns.TXT in kinds else 1, scene.count(50, 200)

    def name(full: bool) -> str:
        data = scene.word(longest - 8, longest, letters) if full else scene.word(18, 34, letters)
        return ".".join([*(data[at : at + 60] for at in range(0, len(data), 60)), domain])

    def answer(kind: int) -> dns.Records:
        if kind == dns.TXT:
            return [dns.text_record(scene.word(18, 200 if scene.chance(busy) else 34, letters))]
        if kind in (dns.CNAME, dns.MX):
            return [(kind, b"\0\x0a" * (kind == dns.MX) + dns.wire_name(name(False)))]
        return [(kind, scene.rng.randbytes(4 if kind == dns.A else 16))] if scene.seed % 2 else None

    dns.serve_names(scene, server, answer)
    scene.begin(f"up to {longest} letters every {gap:.2f} s", [client], [server])
    ask_about(scene, client, server, gap, 0.2, lambda: (name(scene.chance(busy)), (scene.pick(*kinds),)))


@scenario("dns_tunnel", takes=12)
def quiet_tunnel(scene: Scene) -> None:
    """Tunnels that avoid very long names: data in the answers, in short labels, or under no fixed domain."""
    client, server = scene.pair(inward=0, outward=0.5)
    style = scene.rotate("counters", "short labels", "no fixed domain")
    domain, gap, size, counter = tunnel_domain(scene), scene.spread(0.2, 1), scene.count(20, 56), itertools.count()
    letters, answered = scene.pick(dns.HEX, BASE32), scene.count(120, 450)

    def question() -> tuple[str, tuple[int, ...]]:
        if style == "counters":
            return f"{next(counter)}.{domain}", (dns.TXT,)
        if style == "short labels":
            return f"{scene.word(size, size, letters)}.{next(counter)}.{domain}", (dns.A,)
        labels = (scene.word(size, size, dns.HEX) for _ in range(1 + scene.seed % 2))
        return ".".join(["tunnel"] * (scene.seed % 4 < 2) + [*labels]), (scene.pick(dns.TXT, dns.CNAME, dns.MX),)

    def answer(kind: int) -> dns.Records:
        if kind == dns.TXT:
            return [dns.text_record(base64.b64encode(scene.rng.randbytes(answered * 3 // 4)).decode())]
        data = b"\0\x0a" * (kind == dns.MX) + dns.wire_name(scene.word(size, size, dns.HEX))
        return [(kind, bytes([203, 0, 113, 1]) if kind == dns.A else data)]

    dns.serve_names(scene, server, answer)
    scene.begin(f"{style}, every {gap:.2f} s", [client], [server])
    ask_about(scene, client, server, gap, 0.2, question)


def ask_about(
    scene: Scene, client: Host, server: Host, gap: float, jitter: float, draw: Callable[[], tuple[str, tuple[int, ...]]]
) -> None:
    one_socket, edns = scene.chance(0.4), scene.chance(0.4)

    def ask() -> None:
        with datagram_socket(scene) as udp:
            for _ in scene.every(gap, jitter, 400):
                name, kinds = draw()
                if one_socket:
                    dns.ask(scene, udp, server, name, *kinds, edns=edns)
                else:
                    dns.look_up(scene, server, name, *kinds, edns=edns)

    scene.act(client, ask, 30)


def resolver(scene: Scene) -> tuple[Host, Host]:
    client, server = scene.pair(inward=0, outward=0.5)
    dns.serve_names(scene, server)
    return client, server


@scenario(BENIGN, takes=12)
def dns_burst(scene: Scene) -> None:
    client, server = resolver(scene)
    sites = [f"{scene.word(4, 14)}.{scene.pick('example', 'test', 'co.example')}" for _ in range(scene.count(4, 80))]
    kinds = scene.pick((dns.A,), (dns.A, dns.AAAA), (dns.A, dns.AAAA, dns.HTTPS))
    asked: list[str] = []

    def name() -> tuple[str, tuple[int, ...]]:
        token, word, site = scene.word(8, 32, dns.HEX), scene.word(), scene.pick(*sites)
        fresh = scene.pick(
            *(f"{prefix}.{site}" for prefix in ("www", "api", "static", word)),
            f"d{scene.word(13, 13, BASE32)}.cloudcache.example",
            f"rr{scene.rng.randrange(9)}---sn-{scene.word(8, 8, BASE32)}.videohost.example",
            f"{token}.safeframe.{site}",
            f"{word}-prod-{scene.rng.randrange(10**9)}.eu-west-1.elb.compute.example",
            f"{word}.{site}.edgekey.example.globalredir.traffic.example",
            f"{scene.word(14, 14, BASE32)}-ats.iot.us-east-1.compute.example",
            f"_{word}._tcp.{site}",
            scene.word(7, 15),
        )
        asked.append(scene.pick(*asked) if asked and scene.chance(0.25) else fresh)
        return asked[-1], kinds

    scene.begin(f"names of {len(sites)} sites and their CDNs")
    ask_about(scene, client, server, scene.spread(0.005, 0.3), 1, name)


@scenario(BENIGN, takes=9)
def service_lookups(scene: Scene) -> None:
    client, server = resolver(scene)
    use = scene.rotate("reverse", "mail", "reverse IPv6")

    def name() -> tuple[str, tuple[int, ...]]:
        reverse, site = ".".join(map(str, scene.rng.randbytes(4))), f"{scene.word()}.example"
        if use == "mail":
            return scene.pick(
                (f"{reverse}.{scene.pick('zen', 'bl', 'dnsbl')}.blocklist.example", (scene.pick(dns.A, dns.TXT),)),
                (f"{scene.word(2, 12)}._domainkey.{site}", (dns.TXT,)),
                (f"_dmarc.{site}", (dns.TXT,)),
                (site, (dns.TXT, dns.MX)),
            )
        if use == "reverse":
            return f"{reverse}.in-addr.arpa", (dns.PTR,)
        return f"{'.'.join(scene.word(24, 24, dns.HEX))}.8.b.d.0.1.0.0.2.ip6.arpa", (dns.PTR,)

    scene.begin(f"{use} look-ups")
    ask_about(scene, client, server, scene.spread(0.01, 0.5), 1, name)


@scenario(BENIGN, takes=8)
def generated_names(scene: Scene) -> None:
    """Among ordinary names, those that virus scanners, CDNs and measurement scripts make up for one use."""
    client, server = resolver(scene)
    share, vendors = scene.rng.uniform(0.1, 0.4), [scene.word() for _ in range(3)]

    def name() -> tuple[str, tuple[int, ...]]:
        if not scene.chance(share):
            return f"{scene.pick('www', 'cdn', 'img', 'api')}.{scene.word()}.example", (dns.A, dns.AAAA)
        made_up = scene.pick(
            f"{scene.word(26, 32, BASE32)}.reputation.{vendors[0]}.example",
            f"{uuid.UUID(int=scene.rng.getrandbits(128))}.probe.{vendors[1]}.example",
            f"p4-{scene.word(13, 13, BASE32)}-{scene.word(16, 16, BASE32)}-i1.metric.{vendors[2]}.example",
            f"{scene.word(32, 32, dns.HEX)}.r2.{scene.word()}.example",
        )
        return made_up, (dns.A,)

    scene.begin(f"{share:.0%} of the names are made up")
    ask_about(scene, client, server, scene.spread(0.05, 1), 1, name)
