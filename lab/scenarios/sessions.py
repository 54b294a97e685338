"""People and scripts that log in for good reasons, sometimes clumsily."""

import subprocess

from lab import servers
from lab.catalogue import scenario
from lab.scene import Scene
from lab.standins import telnet
from lab.standins.logins import ftp_commands, ssh_with_key, ssh_with_password, telnet_server
from lab.standins.sockets import dial, receive_until
from lanwarden.classes import BENIGN

COMMANDS = ("uptime", "ls -l /usr", "df", "date", "uname -a", "ls /etc", "free", "echo done", "id")


@scenario(BENIGN, takes=8)
def scripted_ssh(scene: Scene) -> None:
    client, server = scene.pair()
    if scene.rotate(True, True, False):
        ssh = ssh_with_key(scene, client, server)
    else:
        ssh = ssh_with_password(scene, server, servers.ssh(scene, server), scene.password)
    gap = scene.spread(0.2, 4)
    scene.begin(f"a command every {gap:.1f} s")
    for _ in scene.every(gap, 0.2, scene.count(6, 16)):
        scene.tool(client, *ssh, scene.pick("true", *COMMANDS))


@scenario(BENIGN)
def git_over_ssh(scene: Scene) -> None:
    client, server = scene.pair(outward=0.4)
    ssh = ssh_with_key(scene, client, server)
    git = ("git", "-c", f"core.sshCommand={' '.join(ssh[:-1])}", "-c", "user.name=lab", "-c", "user.email=lab@example")
    remote = f"{servers.USER}@[{scene.at(server)}]:notes"
    scene.begin("git push and fetch")
    scene.tool(client, *ssh, "git init --bare notes")
    scene.tool(client, "git", "init", "--initial-branch=main", "notes")
    for turn in scene.every(scene.spread(0.3, 3), 0.5, scene.count(4, 12)):
        if turn % 3:
            scene.tool(client, *git, "-C", "notes", "fetch", remote, "main")
            continue
        scene.write(client, "notes/data", scene.rng.randbytes(scene.count(100, 30_000)))
        for step in (("add", "data"), ("commit", "-mchange"), ("push", remote, "main")):
            scene.tool(client, *git, "-C", "notes", *step)


@scenario(BENIGN)
def ssh_many_keys(scene: Scene) -> None:
    """An agent offers several keys before the right one; then someone types in the session."""
    client, server = scene.pair()
    unknown = scene.rng.randint(3, 9)
    ssh = ssh_with_key(scene, client, server, unknown)
    scene.begin(f"{unknown} keys refused first")
    for _ in scene.every(2, 0.5, scene.pick(1, 2, 3)):
        with client.spawn(ssh[0], "-tt", *ssh[1:], seconds=30, stdin=subprocess.PIPE) as session:
            assert session.stdin
            typed = "".join(f"{scene.pick(*COMMANDS)}\n" for _ in range(3)) + "exit\n"
            for turn in scene.every(0.2, 0.9, len(typed)):
                print(typed[turn], end="", file=session.stdin, flush=True)


@scenario(BENIGN, takes=8)
def mistyped_ssh(scene: Scene) -> None:
    client, server = scene.pair()
    port, mistakes = servers.ssh(scene, server), scene.rotate(1, 2, 3, 2)
    scene.begin(f"mistyped {mistakes} times")
    if scene.chance(0.5):
        for _ in scene.every(scene.spread(4, 8), 0.3, mistakes):
            scene.tool(client, *ssh_with_password(scene, server, port, scene.password[::-1]), "true", check=False)
        scene.pause(4)
        scene.tool(client, *ssh_with_password(scene, server, port, scene.password), "ls -l /usr/bin; sleep 2")
        return
    typist = f"#!/bin/sh\nsleep 3\necho >> tries\n[ $(wc -l < tries) -gt {min(mistakes, 2)} ] && echo {scene.password}"
    ask = scene.write(client, "typist", f"{typist} || echo typo\n")
    client.run("chmod", "+x", ask)
    ssh = ssh_with_password(scene, server, port, "")[3:]
    scene.tool(client, f"SSH_ASKPASS={ask}", "SSH_ASKPASS_REQUIRE=force", *ssh, "ls -l /usr/bin; sleep 2")


@scenario(BENIGN, takes=8)
def ftp_login(scene: Scene) -> None:
    """A person who mistypes, or a camera that logs in afresh for every picture."""
    client, server = scene.pair()
    port, mistakes = servers.ftp(scene, server), scene.rotate(1, 0, 2, 0, 3)
    gap = scene.spread(3, 7) if mistakes else scene.spread(0.3, 3)

    def log_in() -> None:
        for turn in scene.every(gap, 0.3, mistakes + 1 if mistakes else 15):
            right = turn >= mistakes
            account = [f"USER {servers.USER}", f"PASS {scene.password if right else scene.password[::-1]}"]
            work = ["SYST", "PWD", "TYPE I", f"MKD {scene.word()}", "SIZE a.jpg", "QUIT"]
            ftp_commands(scene, server, port, account + work * right)

    scene.begin(f"mistyped {mistakes} times" if mistakes else f"logs in every {gap:.1f} s")
    scene.act(client, log_in, 50)


@scenario(BENIGN, takes=10)
def telnet_login(scene: Scene) -> None:
    client, server = scene.pair(inward=0.1)
    port = telnet_server(scene, server)
    mistakes, key_gap = scene.rotate((0, 0.2), (1, 0.15), (0, 0), (2, 0.2), (1, 0.25))

    def work() -> None:
        for turn in scene.every(2, 0.3, mistakes + 1 if key_gap else 8):
            with dial(scene, server, port) as connection:
                password = scene.password if turn >= mistakes else scene.password[::-1]
                telnet.log_in(scene, connection, servers.USER, password, key_gap)
                if turn < mistakes:
                    receive_until(connection, b"ogin", b"failed", b"Denied")
                    continue
                for command in [*scene.rng.sample(COMMANDS, scene.count(1, 6)), "exit"]:
                    telnet.expect(connection, *telnet.PROMPTS)
                    scene.pause(key_gap * 6)
                    telnet.type_line(scene, connection, command, key_gap)

    scene.begin(f"typed, with {mistakes} mistakes" if key_gap else "a script that logs in again and again")
    scene.act(client, work, 50)
