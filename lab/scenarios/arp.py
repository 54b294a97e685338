"""ARP spoofing, and the honest ways in which an address changes hands."""

from lab.catalogue import scenario
from lab.host import Host
from lab.scene import HOME, Scene
from lab.standins.frames import BROADCAST, send_arp
from lanwarden.capture.packets import ARP_REPLY, ARP_REQUEST
from lanwarden.classes import BENIGN


def ping(scene: Scene, host: Host, address: str) -> None:
    scene.launch(host, "ping", "-nq", "-w", 120, "-i", f"{scene.spread(0.3, 2):.1f}", address)


def stage(scene: Scene) -> tuple[Host, Host, Host]:
    """A spoofer, its victim, and the host that it will pose as."""
    attacker, victim = scene.lan(), scene.lan()
    posed = scene.lab.router if scene.chance(0.75) else scene.lan()
    attacker.sysctl("ipv4/ip_forward", scene.pick(0, 1, 1))
    ping(scene, victim, scene.outside().ipv4 if posed is scene.lab.router else posed.ipv4)
    scene.pause(scene.spread(1, 6))
    return attacker, victim, posed


@scenario("arp_spoof", takes=10)
def arp_spoofing_tools(scene: Scene) -> None:
    attacker, victim, posed = stage(scene)
    note, command = scene.rotate(
        ("arpspoof", f"arpspoof -i eth0 -t {victim.ipv4} {posed.ipv4}"),
        ("ettercap", f"ettercap -Tqo -i eth0 -M arp:remote /{victim.ipv4}// /{posed.ipv4}//"),
        ("arpspoof, both ways", f"arpspoof -i eth0 -r -t {victim.ipv4} {posed.ipv4}"),
        ("ettercap, one way", f"ettercap -Tqo -i eth0 -M arp:oneway /{victim.ipv4}// /{posed.ipv4}//"),
        ("arpspoof, to all", f"arpspoof -i eth0 {posed.ipv4}"),
    )
    scene.begin(note, [attacker, attacker.mac], [victim, posed])
    scene.tool(attacker, *command.split(), seconds=scene.rng.uniform(15, 35))


@scenario("arp_spoof", takes=12)
def arp_spoofing_by_script(scene: Scene) -> None:
    attacker, victim, posed = stage(scene)
    victims = [victim, *(scene.lan() for _ in range(scene.pick(0, 0, 1, 3)))]
    operation, gap = scene.rotate(ARP_REPLY, ARP_REPLY, ARP_REQUEST), scene.spread(0.1, 8)
    both_ways = scene.chance(0.7)

    def poison() -> None:
        for _ in scene.every(gap, 0.02):
            for host in victims:
                send_arp(operation, attacker.mac, posed.ipv4, host.ipv4, host.mac)
                if both_ways:
                    send_arp(operation, attacker.mac, host.ipv4, posed.ipv4, posed.mac)

    note = f"{'replies' if operation == ARP_REPLY else 'requests'} every {gap:.1f} s{', both ways' * both_ways}"
    scene.begin(note, [attacker, attacker.mac], [*victims, posed])
    scene.act(attacker, poison, 15 + gap * 3)


def announce(scene: Scene, host: Host, address: str, times: int, gap: float) -> None:
    operation = scene.pick(ARP_REQUEST, ARP_REQUEST, ARP_REPLY)
    for _ in scene.every(gap, 0, times):
        host.call(lambda: send_arp(operation, host.mac, address, address, BROADCAST))


def spare_addresses(scene: Scene, count: int) -> list[str]:
    return [str(scene.lab.lan[0][number]) for number in scene.rng.sample(range(150, 250), count)]


@scenario(BENIGN)
def gratuitous_arp(scene: Scene) -> None:
    device = scene.lan()
    scene.begin("a device probes for its address, then announces it again and again")
    scene.tool(device, "arping", "-D", "-c", 2, "-I", "eth0", device.ipv4)
    ping(scene, device, scene.lab.router.ipv4)
    announce(scene, device, device.ipv4, scene.count(3, 12), scene.spread(0.2, 3))


@scenario(BENIGN)
def failover(scene: Scene) -> None:
    """A shared address moves between two servers, or between a laptop's two interfaces."""
    client, holders = scene.lan(), [scene.lan(), scene.lan()]
    [shared] = spare_addresses(scene, 1)
    scene.begin("a shared address changes holder")
    for turn in range(scene.pick(2, 2, 3)):
        holder = holders[turn % 2]
        scene.lab.add_addresses(holder, shared)
        announce(scene, holder, shared, scene.pick(1, 3, 5), scene.pick(0.001, 0.2, 1))
        if not turn:
            ping(scene, client, shared)
        scene.pause(scene.spread(5, 14))
        holder.ip(f"address delete {shared}/24 dev eth0")


@scenario(BENIGN)
def several_addresses(scene: Scene) -> None:
    client, server = scene.lan(), scene.lan()
    addresses = spare_addresses(scene, scene.count(2, 8))
    scene.lab.add_addresses(server, *addresses)
    scene.begin(f"one host with {len(addresses) + 1} addresses")
    for address in [server.ipv4, *addresses]:
        announce(scene, server, address, scene.pick(0, 1, 2), 0.3)
        ping(scene, scene.pick(client, scene.lab.router), address)
    scene.pause(15)


@scenario(BENIGN)
def proxy_arp(scene: Scene) -> None:
    """The router answers for hosts that are reached through it, as for VPN clients."""
    client, remote = scene.lan(), scene.outside()
    addresses = spare_addresses(scene, scene.count(1, 6))
    remote.ip(*(f"address add {address}/32 dev eth0" for address in addresses))
    scene.lab.router.ip(*(f"route replace {address} via {remote.ipv4}" for address in addresses))
    scene.lab.router.sysctl("ipv4/conf/br-lan/proxy_arp", 1)
    scene.begin(f"the router answers for {len(addresses)} addresses")
    for turn in scene.every(scene.spread(0.2, 2), 0.5, len(addresses)):
        ping(scene, client, addresses[turn])
    scene.pause(15)


@scenario(BENIGN)
def absent_hosts(scene: Scene) -> None:
    """The router keeps asking for devices that have gone to sleep, for itself or for a caller outside."""
    scene.vacancies()
    caller, addresses = scene.outside(), spare_addresses(scene, scene.count(1, 12))
    scene.begin(f"{len(addresses)} sleeping devices")
    for turn in scene.every(scene.spread(0.2, 2), 0.9, len(addresses)):
        ping(scene, scene.lab.router if turn else caller, addresses[turn])
    scene.pause(20)


@scenario(BENIGN, slow=True)
def lease_moves(scene: Scene) -> None:
    """DHCP gives the address of a device that has left to the next one."""
    router, [leased] = scene.lab.router, spare_addresses(scene, 1)
    options = f"-d -C /dev/null --port=0 --no-ping --dhcp-range={leased},{leased},2m -l {HOME}/leases -i br-lan"
    scene.daemon(router, 67, "dnsmasq", *options.split(), protocol="udp")
    server, devices = scene.outside(), [scene.lan(), scene.lan()]
    scene.begin("a lease passes to another device")
    for device in devices:
        script = scene.write(device, "bound", '#!/bin/sh\n[ "$1" != bound ] || ip address add "$ip/24" dev eth0\n')
        device.run("chmod", "+x", script)
        device.ip("address flush dev eth0 to 0.0.0.0/0")
        client = scene.launch(device, "busybox", "udhcpc", "-fR", "-T1", "-t9", "-i", "eth0", "-s", script)
        while leased not in device.run("ip", "-4", "address").stdout:
            scene.pause(0.5)
        device.ip(f"route add default via {router.ipv4}")
        announce(scene, device, leased, scene.pick(0, 2, 3), 1)
        scene.tool(device, "ping", "-nq", "-c", scene.count(3, 10), server.ipv4, check=False)
        client.terminate()
        scene.pause(0.5)
        device.ip("link set eth0 down")
        scene.pause(scene.spread(0.5, 10))
