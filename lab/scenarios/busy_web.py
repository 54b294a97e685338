"""Heavy, repetitive or slow use of a web server that is nevertheless honest."""

import contextlib
import socket

from lab import servers
from lab.catalogue import HEADERS_ONLY, scenario
from lab.scenarios.injection import fill_in
from lab.scene import Scene, throttle
from lab.standins.browser import JSON, PLACES, Browser, asset_path, basic
from lab.standins.form_values import awkward_text
from lab.standins.logins import WEB_LOGINS, WebLogin
from lab.standins.sockets import dial, drain, receive_exactly, serve
from lab.standins.webapp import PROTECTED_PATHS, WebApp
from lanwarden.classes import BENIGN


@scenario(BENIGN, takes=12)
def browsing_burst(scene: Scene) -> None:
    """Pages with dozens of pictures over six connections, as in a photo gallery."""
    client, server = scene.pair(inward=0.15, outward=0.25)
    app = WebApp(scene, server, tls=scene.chance(0.25))
    app.asset_size = scene.count(500, 6000)
    browsers = [Browser(scene, app) for _ in range(6)]
    for browser in browsers:
        browser.headers, browser.reuses = browsers[0].headers, True
    assets = scene.count(3, 30)

    def load() -> None:
        browser = browsers.pop()
        try:
            browser.connection()  # browsers open connections that they may never use
            for _ in range(scene.rng.randint(0, assets)):
                browser.get(asset_path(scene))
        finally:
            browsers.append(browser)

    scene.begin(f"pages of about {assets * 3} assets")
    with contextlib.ExitStack() as stack:
        for browser in browsers:
            stack.enter_context(browser)
        for _ in scene.every(scene.spread(1, 4), 0.8, 5):
            scene.act(client, lambda: browsers[0].visit(1), 60)
            scene.act(client, load, 60, len(browsers))


@scenario(BENIGN, takes=12)
def api_burst(scene: Scene) -> None:
    client, server = scene.pair(inward=0.1, outward=0.25)
    app = WebApp(scene, server, tls=scene.chance(0.2))
    use, workers = scene.rotate("paging", "writes", "polling", "sync", "snapshots", "typeahead"), scene.pick(1, 1, 2, 4)
    gap = scene.spread(0.1, 1) if use in ("polling", "snapshots", "typeahead") else scene.spread(0.01, 0.1) * workers
    token = scene.pick("", f"Authorization: Bearer {scene.word(40, 120)}\r\n", basic(servers.USER, scene.password))

    def call() -> None:
        with Browser(scene, app, human=use in ("polling", "typeahead")) as browser:
            for turn in scene.every(gap, 0.2, 300 // workers):
                if use == "writes":
                    body = f'{{"entity": "sensor.{scene.word()}", "state": {scene.rng.randrange(999)}}}'
                    browser.request("POST", "/api/states", body.encode(), JSON, token)
                elif use == "sync":
                    browser.request(scene.pick("HEAD", "PROPFIND", "GET"), f"/api/files/{scene.word()}", extra=token)
                else:
                    targets = {
                        "paging": f"/api/items?page={turn}&limit=50",
                        "polling": f"/api/status?_={1_700_000_000_000 + round(turn * gap * 1000)}",
                        "snapshots": f"/snapshot.jpg?r={scene.rng.random()}",
                        "typeahead": f"/api/suggest?q={'garden+table+lamp'[: 1 + turn % 17]}",
                    }
                    browser.get(targets[use], token)

    scene.begin(f"{use}, {workers / gap:.0f} requests a second")
    scene.act(client, call, 25, workers)


@scenario(BENIGN, takes=24)
def awkward_forms(scene: Scene) -> None:
    client, server = scene.pair(inward=0.2, outward=0.3)
    browser = Browser(scene, WebApp(scene, server), human=scene.chance(0.8))

    def search() -> None:
        with browser:
            for _ in scene.every(scene.spread(0.5, 3), 0.8, scene.count(4, 30)):
                browser.pieces = scene.pick(1, 1, 1, 1, 1, 2, 4)
                fill_in(scene, browser, awkward_text(scene), scene.pick(*PLACES))
                if scene.chance(0.2):
                    browser.visit(2)

    scene.begin("searches and posts with quotes, brackets and code")
    scene.act(client, search, 40)


@scenario(BENIGN, takes=10)
def web_login(scene: Scene) -> None:
    client, server = scene.pair()
    app, login = WebApp(scene, server), WebLogin(scene, scene.rotate(*WEB_LOGINS))
    mistakes = scene.pick(0, 1, 2, 3)

    def sign_in() -> None:
        with Browser(scene, app) as browser:
            browser.get(login.protected_path if login.manner == "basic" else app.login_path)
            for turn in scene.every(scene.spread(3, 7), 0.4, mistakes + 1):
                login.attempt(browser, servers.USER, scene.password if turn == mistakes else scene.password[::-1])
            for _ in scene.every(1.5, 0.9, 4):
                browser.visit(scene.rng.randrange(6))

    scene.begin(f"{login.manner}, mistyped {mistakes} times")
    scene.act(client, sign_in, 50)


@scenario(BENIGN, takes=14)
def device_polling(scene: Scene) -> None:
    """A gadget that reports to its cloud, or a hub that reads a gadget, like clockwork."""
    use = scene.rotate("report", "status", "tls", "challenge", "connectivity", "tls", "soap")
    device, server = scene.pair(inward=0, outward=0.2 if use in ("status", "challenge", "soap") else 0.9)
    app, gap = WebApp(scene, server, tls=use == "tls"), scene.spread(1, 15)
    app.api_reply = {"connectivity": b"success\n", "report": b"OK"}.get(use)
    key, protected = scene.word(16, 32), scene.pick(*PROTECTED_PATHS)

    def poll() -> None:
        with Browser(scene, app, human=False) as browser:
            for _ in scene.every(gap, 0.02):
                if use == "challenge":
                    browser.get(protected)
                    browser.get(protected, basic(servers.USER, scene.password))
                elif use == "soap":
                    body = (
                        b'<?xml version="1.0"?><s:Envelope><s:Body><u:GetStatus xmlns:u="urn:a"/></s:Body></s:Envelope>'
                    )
                    browser.request("POST", "/upnp/control", body, "text/xml")
                elif use in ("report", "tls"):
                    fields = {"key": key, "temp": f"{scene.rng.uniform(15, 25):.2f}", "rssi": str(-scene.count(40, 80))}
                    browser.submit("/api/update", fields, scene.rotate("query", "json", "form"))
                else:
                    browser.get("/api/status" if use == "status" else "/success.txt")

    scene.begin(f"{use} every {gap:.1f} s")
    scene.act(device, poll, min(120, 25 + gap * 10))


@scenario(BENIGN, takes=8)
def uptime_monitor(scene: Scene) -> None:
    monitor, first = scene.pair(inward=0.15, outward=0)
    hosts = [first, *(scene.lan() for _ in range(scene.count(1, 6) - 1))]
    apps = [WebApp(scene, host) for host in hosts]
    usual = (22, 53, 139, 443, 445, 554, 1883, 5432, 8123, 9100, 32400)
    checks = [(host, port) for host in hosts for port in scene.rng.sample(usual, scene.count(1, 4))]
    for host, port in checks:
        if scene.chance(0.8) and all(port != app.port for app in apps):
            serve(scene, host, port, drain)
    gap = scene.spread(2, 12)
    for host in hosts:
        scene.launch(monitor, "ping", "-nq", "-w", 90, "-i", f"{gap:.1f}", scene.at(host))

    def check() -> None:
        browsers = [Browser(scene, app, human=False) for app in apps]
        for _ in scene.every(gap):
            for browser in browsers:
                with browser:
                    browser.request(scene.rotate("GET", "HEAD"), "/")
            for host, port in checks:
                with contextlib.suppress(ConnectionError):
                    dial(scene, host, port).close()

    scene.begin(f"{len(checks)} ports on {len(hosts)} hosts every {gap:.0f} s")
    scene.act(monitor, check, 25 + gap * 4)


@scenario(BENIGN)
def slow_upload(scene: Scene) -> None:
    client, server = scene.pair(outward=0.4)
    app, piece, gap = WebApp(scene, server), scene.count(300, 6000), scene.spread(0.1, 1.5)
    pieces = round(20 / gap)

    def upload() -> None:
        with Browser(scene, app, human=scene.seed % 2 == 0) as browser:
            browser.connection().sendall(browser.head("POST", "/api/upload", piece * pieces, "image/jpeg"))
            for _ in scene.every(gap, 0.6, pieces):
                browser.connection().sendall(scene.rng.randbytes(piece))
            browser.read_reply("POST")

    scene.begin(f"{piece / gap:.0f} bytes a second")
    scene.act(client, upload, 40, scene.pick(1, 1, 3, 6))


@scenario(BENIGN, snap=HEADERS_ONLY)
def paused_download(scene: Scene) -> None:
    """A player fills its buffer and stops reading, so its window stays shut."""
    client, server = scene.pair(outward=0.4)
    port = servers.web(scene, server)
    throttle(server, scene.spread(2, 30))

    def watch() -> None:
        with dial(scene, server, port) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, scene.pick(16384, 65536))
            connection.sendall(f"GET {servers.LARGE_FILE} HTTP/1.1\r\nHost: media\r\nRange: bytes=0-\r\n\r\n".encode())
            for _ in scene.every(scene.spread(3, 20), 0.3):
                receive_exactly(connection, scene.count(20_000, 90_000))

    scene.begin("video, paused")
    scene.act(client, watch, 35, scene.pick(1, 1, 2, 4))


@scenario(BENIGN)
def long_poll(scene: Scene) -> None:
    client, server = scene.pair(outward=0.4)
    app, tabs = WebApp(scene, server), scene.count(1, 8)
    app.delay = scene.spread(3, 20)

    def wait_for_news() -> None:
        with Browser(scene, app) as browser:
            for turn in scene.every(0.05):
                browser.get(f"/api/events?since={turn}&timeout=30")

    scene.begin(f"{tabs} requests held for about {app.delay:.0f} s")
    scene.act(client, wait_for_news, 45, tabs)
