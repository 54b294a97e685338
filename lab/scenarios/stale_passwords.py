"""A device that keeps trying the one password it knows, after the owner has changed it."""

from lab import servers
from lab.catalogue import scenario
from lab.scenarios.mqtt import Broker
from lab.scene import Scene
from lab.standins.browser import Browser
from lab.standins.logins import WEB_LOGINS, WebLogin, ftp_commands, ssh_with_password, wrong_password
from lab.standins.webapp import WebApp
from lanwarden.classes import BENIGN


@scenario(BENIGN, takes=15)
def stale_password(scene: Scene) -> None:
    device, server = scene.pair(inward=0.1)
    service, old, gap = scene.rotate("web", "FTP", "MQTT"), wrong_password(scene), scene.spread(1, 10)

    def over_web() -> None:
        with Browser(scene, app, human=False) as browser:
            for _ in scene.every(gap, 0.05):
                login.attempt(browser, servers.USER, old)

    def over_ftp() -> None:
        for _ in scene.every(gap, 0.05):
            ftp_commands(scene, server, port, [f"USER {servers.USER}", f"PASS {old}"])

    def over_mqtt() -> None:
        for _ in scene.every(gap, 0.05):
            broker.connect(old).close()

    if service == "web":
        app, login = WebApp(scene, server), WebLogin(scene, scene.pick(*WEB_LOGINS))
    elif service == "FTP":
        port = servers.ftp(scene, server)
    else:
        broker = Broker(scene, server, anonymous=False)
    scene.begin(f"{service} every {gap:.1f} s")
    scene.act(device, {"web": over_web, "FTP": over_ftp, "MQTT": over_mqtt}[service], 30 + gap * 8)


@scenario(BENIGN, slow=True)
def stale_ssh_password(scene: Scene) -> None:
    device, server = scene.pair(inward=0.1)
    ssh = ssh_with_password(scene, server, servers.ssh(scene, server), wrong_password(scene))
    gap = scene.rng.uniform(30, 60)
    scene.begin(f"every {gap:.0f} s")
    for _ in scene.every(gap, 0, round(240 / gap)):
        scene.tool(device, *ssh, "true", check=False)
