"""Traffic shaped like that of a compromised device that checks in with its controller."""

import base64
import json
import socket

from lab.catalogue import scenario
from lab.scene import Scene
from lab.standins.browser import FORM, JSON, PLACES, Browser
from lab.standins.sockets import dial, receive, serve
from lab.standins.transcripts import unix_session, windows_session
from lab.standins.webapp import WebApp


def odd_port(scene: Scene) -> int:
    return scene.pick(4444, 4444, 1337, 9001, 5552, 443, 80, 8080, scene.rng.randrange(1025, 65000))


def http_beacon(scene: Scene, gap: float) -> None:
    device, controller = scene.pair(inward=0, outward=0.7)
    app = WebApp(scene, controller)
    app.name, app.keeps_alive = scene.endpoint(controller, app.port), scene.chance(0.3)
    browser = Browser(scene, app, human=scene.chance(0.3))
    identity, name = scene.word(8, 32, "0123456789abcdef"), scene.word().upper()
    system = scene.pick("Windows 7", "Windows 10", "Linux 4.15")
    style = scene.rotate("query", "json", "cookie", "form")
    path = scene.pick("/api/poll", "/gate.php", f"/{scene.word()}.php", "/news", f"/api/{identity}/hello")
    blob = base64.b64encode(scene.rng.randbytes(scene.count(24, 128))).decode()
    idle, exchanges = scene.pick(b"", b"", b"0", b"sleep"), scene.pick(unix_session, windows_session)(scene)[2]
    jitter, tasked = scene.pick(0, 0, 0.1, 0.3), scene.pick(0, 0.1, 0.25)

    def check_in() -> None:
        if style == "query":
            browser.submit(path, {"botid": f"{name}{identity[:4]}", "sysinfo": system}, "query")
        elif style == "json":
            browser.request("POST", path, f'{{"platform": "{system}", "hostname": "{name}"}}'.encode(), JSON)
        elif style == "cookie":
            browser.get(path, f"Cookie: {blob}\r\n")
        else:
            browser.request("POST", path, f"id={identity}&d={blob}".encode(), FORM)

    def beacon() -> None:
        with browser:
            for _ in scene.every(gap, jitter, 60):
                command, output = scene.pick(*exchanges) if scene.chance(tasked) else ("", "")
                app.api_reply = command.encode() or idle
                check_in()
                if command:
                    app.api_reply = b""
                    browser.submit("/api/report", {"id": identity, "output": output}, "form")

    scene.begin(f"HTTP {style} beacon every {gap:.1f} s", [device], [controller])
    scene.act(device, beacon, min(170, 20 + gap * 14))


def tcp_beacon(scene: Scene, gap: float) -> None:
    device, controller = scene.pair(inward=0, outward=0.7)
    port, style = odd_port(scene), scene.rotate("delimited", "opaque", "reconnecting", "irc", "two bytes")
    name, size, jitter = scene.word().upper(), scene.count(16, 300), scene.pick(0, 0, 0.2)
    title = base64.b64encode(scene.word(8, 30).encode())
    hello, ping, pong = {
        "delimited": (f"info|{name}|admin|Win 10 x64|No|0.7|".encode() + title, b"act|" + title, b"P\0"),
        "irc": (f"NICK [x86]{name}\r\nUSER {name} 0 * :{name}\r\nJOIN #c\r\n".encode(), b"PING :c\r\n", b"PONG :c\r\n"),
        "two bytes": (b"\0\0\0\1\4" + name.encode(), b"\0\0", b"\0\0"),
    }.get(style, (b"", b"", b""))

    def control(connection: socket.socket) -> None:
        while True:
            receive(connection)
            task = scene.rng.randbytes(scene.count(30, 900)) if scene.chance(0.08) else b""
            connection.sendall(task or pong or scene.rng.randbytes(16))

    def beacon() -> None:
        reconnects = style == "reconnecting"
        for _ in scene.every(gap, jitter, 60 if reconnects else 1):
            with dial(scene, controller, port) as connection:
                for turn in scene.every(gap, jitter, 1 if reconnects else 60):
                    connection.sendall((ping if turn else hello) or scene.rng.randbytes(size))
                    receive(connection)

    serve(scene, controller, port, control)
    scene.begin(f"TCP {style} beacon every {gap:.1f} s", [device], [controller])
    scene.act(device, beacon, min(170, 20 + gap * 14))


@scenario("bot", takes=8)
def beacon_over_http(scene: Scene) -> None:
    http_beacon(scene, scene.spread(0.5, 3))


@scenario("bot", takes=5)
def beacon_over_tcp(scene: Scene) -> None:
    tcp_beacon(scene, scene.spread(0.5, 3))


@scenario("bot", takes=10, slow=True)
def slow_beacon(scene: Scene) -> None:
    scene.pick(http_beacon, http_beacon, tcp_beacon)(scene, scene.spread(4, 20))


@scenario("bot", takes=12)
def reporting_beacon(scene: Scene) -> None:
    """The first message describes the infected machine; short check-ins follow."""
    device, controller = scene.pair(inward=0, outward=0.7)
    facts = {
        scene.pick("id", "uid", "hwid", "guid"): scene.word(8, 24, "0123456789ABCDEF"),
        scene.pick("hostname", "pc", "computer", "name"): scene.pick(f"DESKTOP-{scene.word(7, 7).upper()}", "USER-PC"),
        scene.pick("user", "username", "un"): scene.pick("Administrator", "admin", "root", scene.word()),
        scene.pick("os", "platform", "system"): scene.pick("Windows 10 Pro", "Win 7 SP1", "Linux 5.4.0", "Windows XP"),
        "arch": scene.pick("x64", "x86", "AMD64", "armv7l"),
    } | scene.pick({}, {"av": "Windows Defender", "admin": "True"}, {"ver": "1.0.3", "country": "US"})
    place = scene.rotate("query", "delimited", "form", "json over TCP", "json", "delimited")
    gap, repeats, port = scene.spread(0.7, 5), scene.chance(0.4), odd_port(scene)
    separator = scene.pick("|", "|'|'|", "::", ";", "\t", "<SEP>")
    hello = (separator.join(facts.values()) if place == "delimited" else json.dumps(facts)).encode()

    def over_http() -> None:
        path = scene.pick("/gate.php", "/register", "/api/checkin", "/panel/connect.php")
        with Browser(scene, app, human=False) as browser:
            for turn in scene.every(gap, 0.05):
                browser.submit(path, facts if repeats or not turn else dict([*facts.items()][:1]), place)

    def over_tcp() -> None:
        with dial(scene, controller, port) as connection:
            for turn in scene.every(gap, 0.05):
                message = hello if repeats or not turn else b"ping"
                connection.sendall(b"%d\0%s" % (len(message), message) if scene.seed % 4 == 1 else message + b"\n")
                receive(connection)

    def acknowledge(connection: socket.socket) -> None:
        while receive(connection):
            connection.sendall(b"ok\n")

    if place in PLACES:
        app = WebApp(scene, controller)
        app.name, app.api_reply = scene.endpoint(controller, app.port), scene.pick(b"", b"ok", b"none")
    else:
        serve(scene, controller, port, acknowledge)
    scene.begin(f"{place}, every {gap:.1f} s", [device], [controller])
    scene.act(device, over_http if place in PLACES else over_tcp, 20 + gap * 8)
