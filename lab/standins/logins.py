"""Logging in to the lab's own servers, rightly or wrongly."""

from collections.abc import Iterable, Mapping

from lab import servers
from lab.host import Host
from lab.scene import HOME, Scene
from lab.standins import telnet
from lab.standins.browser import Browser, basic
from lab.standins.sockets import dial, receive_until
from lab.standins.webapp import PROTECTED_PATHS

SSH = "ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error"
FIELD_NAMES = (
    ("username", "password"), ("user", "pass"), ("log", "pwd"), ("email", "password"), ("login", "passwd"),
    ("j_username", "j_password"), ("uname", "psw"),
)  # fmt: skip
WEB_LOGINS = ("form", "query", "json", "basic", "form")


def wrong_password(scene: Scene) -> str:
    """Shaped like an entry of a word list, and never the scene's password."""
    return scene.word(4, 8) + scene.pick("", "", "1", "123", "2020", "!")


def ssh_with_password(scene: Scene, host: Host, port: int, password: str) -> list[str]:
    options = f"-o PreferredAuthentications=password -p {port} {servers.USER}@{scene.at(host)}"
    return ["sshpass", "-p", password, *SSH.split(), *options.split()]


def ssh_with_key(scene: Scene, client: Host, server: Host, unknown_keys: int = 0) -> list[str]:
    """Start a server that knows the last of the client's keys. Returns the command that logs in."""
    port = servers.ssh(scene, server, openssh=unknown_keys > 0)
    keys = [f"{HOME}/key{number}" for number in range(unknown_keys + 1)]
    for key in keys:
        client.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key)
    scene.write(server, f"{servers.USER}/.ssh/authorized_keys", client.path(f"{keys[-1]}.pub").read_text())
    return [*SSH.split(), *(f"-i{key}" for key in keys), f"-p{port}", f"{servers.USER}@{scene.at(server)}"]


def ftp_commands(scene: Scene, server: Host, port: int, lines: Iterable[str]) -> None:
    """One connection, on which each command waits for its answer."""
    with dial(scene, server, port) as connection:
        receive_until(connection, b"220 ")
        for line in lines:
            connection.sendall(f"{line}\r\n".encode())
            receive_until(connection, b"\n")


def telnet_server(scene: Scene, host: Host) -> int:
    return scene.pick(servers.telnetd, telnet.serve_device)(scene, host)


class WebLogin:
    """One site's way of logging in: one of `WEB_LOGINS`."""

    def __init__(self, scene: Scene, manner: str) -> None:
        self.manner = manner
        self.protected_path = scene.pick(*PROTECTED_PATHS)
        self._names = scene.pick(*FIELD_NAMES)
        self._others = scene.pick({}, {"Login": "Login"}, {"submit": "Log In", "token": scene.word(32, 32)})

    def fields(self, user: str, password: str) -> Mapping[str, str]:
        return dict(zip(self._names, (user, password), strict=True)) | self._others

    def attempt(self, browser: Browser, user: str, password: str) -> None:
        if self.manner == "basic":
            browser.get(self.protected_path, basic(user, password))
        else:
            browser.submit(browser.app.login_path, self.fields(user, password), self.manner)
