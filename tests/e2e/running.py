"""`lanwarden run` on the lab's router, and the means to see what gets through. Nothing here is mocked.

LANWARDEN_COMMAND names another `lanwarden` to test, such as an unpacked package's.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import sqlite3
import sys
import threading
import time

from playwright.sync_api import expect, sync_playwright

from lanwarden.service.client import ask
from tests.support import wait_until

COMMAND = shlex.split(os.environ.get("LANWARDEN_COMMAND", "")) or [sys.executable, "-m", "lanwarden"]
ECHO = 7000
SILENCE, PATIENCE = 0.3, 10
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Running:
    def __init__(self, lab, folder, actions=None, **options):
        self.router, self.state, self.config, self.log = lab.router, folder / "state", folder / "config", folder / "log"
        self.url = f"http://{lab.router.ipv4}:8420"
        self.configure(actions, **options)

    def configure(self, actions=None, **options):
        sections = {"lanwarden": options, "actions": actions or {}}
        lines = (
            f"config {name} '{name}'\n" + "".join(f"\toption {key} '{value}'\n" for key, value in values.items())
            for name, values in sections.items()
        )
        self.config.write_text("".join(lines))

    def start(self):
        earlier = self.output.count("Dashboard: ")
        with self.log.open("a") as log:
            self.process = self.router.spawn(*self._words("run"), env=self._env(), stdout=log, stderr=log)
        wait_until(lambda: self.output.count("Dashboard: ") > earlier or self.process.poll() is not None, 60, "start")
        assert self.process.poll() is None, self.output
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        earlier = self.output
        self.process.send_signal(signal.SIGHUP)
        self.wait_until(lambda: re.search("reloaded|earlier settings", self.output[len(earlier) :]), "the reload")

    def wait_until(self, condition, what, seconds=30):
        try:
            return wait_until(condition, seconds, what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.ask('blocked')}\n{self.output}") from None

    @property
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def cli(self, *words, check=True):
        return self.router.run(*self._words(*words), env=self._env(), check=check, seconds=60)

    def ask(self, command, **arguments):
        """What the CLI would ask, without the cost of a process."""

        return ask(self.state, command, **arguments)

    def blocked(self):
        return [json.loads(line) for line in self.cli("blocked", "--json").stdout.splitlines()]

    def wait_for_block(self, seconds=30, **fields):
        def found():
            wanted = {"state": "applied", **fields}.items()
            return next((block for block in self.ask("blocked") if wanted <= block.items()), None)

        return self.wait_until(found, f"a block with {fields}", seconds)

    def rows(self, table):
        with contextlib.closing(sqlite3.connect(f"file:{self.state}/lanwarden.db?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]

    def unblock_in_browser(self, host, source):
        """Chromium runs on a lab host, so it reaches nothing but the lab."""
        password = wait_until(lambda: re.search(r"Password: (\S+)", self.output), what="the first password")[1]

        def browse():
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
                page = browser.new_page()
                page.goto(f"{self.url}/blocked")
                page.fill("input[name=password]", password)
                page.get_by_role("button", name="Sign in").click()
                page.wait_for_url(lambda url: "sign-in" not in url)
                page.goto(f"{self.url}/blocked")
                card = page.locator("article", has_text=source)
                card.get_by_role("button", name="Unblock").click()
                expect(card).to_have_count(0, timeout=30_000)
                browser.close()

        host.call(browse, 120)

    def _words(self, *words):
        return *COMMAND, *words, "--config", self.config

    def _env(self):
        return {"LANWARDEN_STATE": str(self.state)}


class Echo:
    """A server that remembers everything that reached it."""

    def __init__(self, host):
        self.heard = b""
        self._listener = host.call(
            lambda: socket.create_server(("", ECHO), family=socket.AF_INET6, dualstack_ipv6=True)
        )
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._echo, args=self._listener.accept()[:1], daemon=True).start()

    def _echo(self, connection):
        with connection, contextlib.suppress(OSError):
            while data := connection.recv(1 << 16):
                self.heard = (self.heard + data.strip(b"\0"))[-1000:]
                connection.sendall(data)


class Transfer:
    """A steady stream, there and back, for two minutes at most."""

    def __init__(self, host, address):
        self.turns, self.error = 0, None
        self._connection = host.connect(address, ECHO, PATIENCE)
        self._over = threading.Event()
        threading.Thread(target=self._stream, daemon=True).start()

    def goes_on(self):
        turns = self.turns
        wait_until(lambda: self.error or self.turns > turns + 2, what="the transfer")
        return self.error is None

    def close(self):
        self._over.set()

    def _stream(self):
        with self._connection as connection, connection.makefile("rb") as replies:
            try:
                while self.turns < 2400 and not self._over.wait(0.05):
                    connection.sendall(bytes(8000))
                    if len(replies.read(8000)) < 8000:
                        raise ConnectionError("closed")
                    self.turns += 1
            except OSError as error:
                self.error = error


def echoes(connection, word=b"?", seconds=PATIENCE):
    try:
        connection.settimeout(seconds)
        connection.sendall(word)
        return connection.recv(100) == word
    except OSError:
        return False


def reaches(host, address, seconds=PATIENCE):
    try:
        with host.connect(address, ECHO, seconds) as connection:
            return echoes(connection)
    except OSError:
        return False


def is_cut(host, address):
    return not reaches(host, address, SILENCE)


def send_frames(host, frames, gap=0.0):
    def send():
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
            raw.bind(("eth0", 0))
            for frame in frames:
                raw.send(frame)
                if gap:
                    time.sleep(gap)

    return host.start(send)
