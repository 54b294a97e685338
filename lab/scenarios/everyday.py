"""The household traffic that goes on behind every recording."""

from lab.catalogue import scenario
from lab.scene import Scene
from lab.standins import dns
from lab.standins.browser import Browser
from lab.standins.sockets import datagram_socket, serve_datagrams
from lab.standins.webapp import WebApp
from lanwarden.classes import BENIGN

NTP_PORT = 123


def background(scene: Scene) -> None:
    if scene.chance(0.8):
        household(scene, scene.spread(3, 15), 400)


def household(scene: Scene, gap: float, seconds: float) -> None:
    """A device that looks up names, loads a page about every `gap` seconds and sets its clock."""
    device, server = scene.pair(inward=0, outward=0.8)
    app = WebApp(scene, server, tls=scene.chance(0.5))
    app.asset_size = scene.count(500, 4000)
    dns.serve_names(scene, server)
    serve_datagrams(scene, server, NTP_PORT, lambda _: b"\x24" + scene.rng.randbytes(47))
    scene.begin("look-ups, pages and time requests")

    def live() -> None:
        for _ in scene.every(gap, 0.95):
            dns.look_up(scene, server, f"{scene.pick('www', 'api', 'cdn')}.{scene.word()}.example", dns.A, dns.AAAA)
            with Browser(scene, app) as browser:
                browser.visit(scene.rng.randrange(4))
            if scene.chance(0.2):
                with datagram_socket(scene) as udp:
                    udp.sendto(b"\x23" + bytes(47), (scene.at(server), NTP_PORT))
                    udp.recv(48)

    scene.act(device, live, seconds)


@scenario(BENIGN)
def everyday(scene: Scene) -> None:
    household(scene, scene.spread(0.7, 4), 40)
