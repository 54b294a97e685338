"""Port scans and host sweeps."""

import socket

from lab.catalogue import scenario
from lab.host import Host
from lab.scene import Scene, drop
from lab.standins import frames
from lab.standins.sockets import receive, serve
from lanwarden.capture.packets import SYN, TCP

BANNERS = {
    21: b"220 FTP server ready\r\n",
    22: b"SSH-2.0-OpenSSH_8.4p1\r\n",
    25: b"220 mail ESMTP\r\n",
    **dict.fromkeys((23, 53, 80, 111, 139, 443, 445, 554, 631, 1883, 3306, 5432, 5900, 8080), b""),
}


def greet(connection: socket.socket) -> None:
    connection.sendall(BANNERS[connection.getsockname()[1]])
    receive(connection)


def furnish(scene: Scene, host: Host) -> None:
    """Open a few ports; the others refuse or, behind a firewall, stay silent."""
    ports = scene.rng.sample(sorted(BANNERS), scene.count(1, 12))
    for port in ports:
        serve(scene, host, port, greet)
    if scene.chance(0.35):
        drop(host, f"meta l4proto {{ tcp, udp }} th dport != {{ {', '.join(map(str, ports))} }}")


def nmap(scene: Scene, options: str, seconds: float, targets: int = 1, ipv6: float = 0.25) -> None:
    attacker, victim = scene.pair(ipv6=ipv6)
    victims = [victim, *(scene.lan() for _ in range(targets - 1))]
    for host in victims:
        furnish(scene, host)
    scene.begin(f"nmap {options}", [attacker], victims)
    scene.tool(attacker, "nmap", "-n", f"-{scene.version}", *options.split(), *map(scene.at, victims), seconds=seconds)


@scenario("portscan", takes=14)
def nmap_ports(scene: Scene) -> None:
    kind = scene.rotate("-sS", "-sT", "-sU", "-sF", "-sX", "-sN", "-sA", "-sS -sV", "-sM", "-sW", "-sT -r", "-sS -r")
    ports = scene.pick("", "", "-F", "--top-ports 30", "-p 1-1024", "-p 1-4000", "-p 20-150")
    pace = scene.pick("", "-T4", "-T5", f"--max-rate {scene.count(30, 2000)}")
    nmap(scene, f"{kind} {ports} {pace} {scene.pick('', '-Pn')}", 20, scene.pick(1, 1, 1, 2, 3))


@scenario("portscan", takes=8)
def nmap_probes(scene: Scene) -> None:
    nmap(scene, scene.rotate("-sO -T4", "-sS -f -F", "-O -F", "-sV --top-ports 20"), 20, ipv6=0)


@scenario("portscan", takes=5, slow=True)
def nmap_slow(scene: Scene) -> None:
    delay = scene.rotate(100, 400, 1000, 2500, 5000)
    nmap(
        scene,
        f"{scene.pick('-sS', '-sS', '-sS', '-sU')} -F -Pn --max-retries 0 --scan-delay {delay}ms",
        min(150, delay / 12 + 10),
    )


@scenario("portscan")
def other_scanners(scene: Scene) -> None:
    tool = scene.rotate("masscan", "nc", "hping3")
    attacker, victim = scene.pair(ipv6=0.3 * (tool == "nc"))
    furnish(scene, victim)
    ports = f"{scene.pick(1, 20, 8000)}-{scene.pick(8100, 9000)}" if scene.chance(0.3) else f"1-{scene.count(90, 2000)}"
    command = {
        "masscan": f"masscan -p{ports} --rate {scene.count(100, 5000)} --wait 1",
        "nc": "nc -nzw1",
        "hping3": f"hping3 -n -S --scan {ports} -i u{scene.count(300, 20000)}",
    }[tool]
    scene.begin(command, [attacker], [victim])
    scene.tool(attacker, *command.split(), scene.at(victim), *[ports] * (tool == "nc"), seconds=15, check=False)


@scenario("portscan", takes=8)
def lan_sweep(scene: Scene) -> None:
    attacker = scene.lan()
    for _ in range(scene.count(1, 5)):
        furnish(scene, scene.lan())
    network = scene.vacancies()
    swept = str(next(network.subnets(scene.pick(0, 0, 1, 2))))
    few = str(next(network.subnets(2)))  # the kernel resolves these, and all namespaces share its neighbour table
    command, swept = scene.rotate(
        ("nmap -n -sn", swept),
        (f"arp-scan -q -I eth0 -i {scene.count(2, 40)}", swept),
        (f"fping -q -r 1 -i {scene.count(5, 60)} -g", few),
        (f"nmap -n -sS -p {scene.pick('22,80,443', '445', '23,80,554,8080')}", swept),
    )
    scene.begin(command, [attacker], [swept])
    scene.tool(attacker, *command.split(), swept, seconds=15, check=False)


@scenario("portscan", takes=8)
def routed_sweep(scene: Scene) -> None:
    attacker = scene.lan()
    _, network = scene.crowd(answers=scene.chance(0.3))
    swept = str(next(network.subnets(new_prefix=scene.pick(23, 24, 24, 26))))
    port = scene.pick(22, 23, 80, 443, 445, 3389, 5555)
    command = scene.rotate(
        f"nmap -n -sn -PE --max-rate {scene.count(20, 1000)}",
        f"nmap -n -Pn {scene.pick('-sS', '-sT')} -p {port}",
        f"masscan -p{port} --rate {scene.count(20, 1000)} --wait 1",
        f"fping -q -r 0 -i {scene.count(2, 50)} -g",
        f"nmap -n -Pn -sU -p {scene.pick(53, 161, 1900)}",
        f"nmap -n -sn {scene.pick('-PS', '-PA')}{port}",
    )
    scene.begin(command, [attacker], [swept])
    scene.tool(attacker, *command.split(), swept, seconds=15, check=False)


@scenario("portscan", takes=5, slow=True)
def worm_sweep(scene: Scene) -> None:
    """Bare SYNs to one or two ports of random addresses, in the manner of Mirai."""
    device = scene.lan()
    _, network = scene.crowd()
    rate = scene.rotate(150, 0.7, 20, 3, 600)
    ports = scene.pick((23,) * 9 + (2323,), (23,), (445,), (80, 8080), (5555,), (22,))
    source_port = scene.rng.randrange(1024, 65536)
    packets = []
    for target in scene.rng.sample(range(1, network.num_addresses), min(3000, round(rate * 90))):
        segment = frames.tcp(scene, source_port, scene.pick(*ports), SYN)
        packets += frames.ip(scene, device.ipv4, str(network[target]), TCP, segment)
    scene.begin(f"{rate} SYNs a second", [device], [str(network)])
    scene.act(device, lambda: frames.send_paced(scene, packets, rate), 90)
