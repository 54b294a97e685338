"""Traffic shaped like an intruder's session on a device, opened from either end."""

import socket
from collections.abc import Callable

from lab.catalogue import scenario
from lab.host import Host
from lab.scenarios.beacons import odd_port
from lab.scene import Scene
from lab.standins.sockets import dial, receive, receive_exactly, receive_until, serve
from lab.standins.transcripts import dummy_program, unix_session, windows_session

End = tuple[Host, Callable[[socket.socket], None]]


def session(scene: Scene, intruder: End, device: End, port: int, reverse: bool, note: str) -> None:
    (caller, opening), (listener, answering) = (device, intruder) if reverse else (intruder, device)

    def call() -> None:
        with dial(scene, listener, port, seconds=60) as connection:
            opening(connection)

    serve(scene, listener, port, answering)
    scene.begin(f"{note}; {'victim' if reverse else 'attacker'} connects", [intruder[0]], [device[0]])
    scene.act(caller, call, 60)


def shell(scene: Scene, intruder: Host, device: Host, reverse: bool) -> None:
    greeting, prompt, exchanges = scene.rotate(unix_session, windows_session, unix_session)(scene)
    port, echoes, outputs = odd_port(scene), bool(prompt) and scene.chance(0.6), dict(exchanges)
    gap, times = scene.spread(0.8, 5), scene.rng.randint(5, 14)

    def answer(connection: socket.socket) -> None:
        connection.sendall(f"{greeting}{prompt}".encode())
        while True:
            line = receive_until(connection, b"\n").decode()
            for part in (line * echoes, outputs.get(line.strip(), ""), prompt):
                connection.sendall(part.encode())
                scene.pause(scene.spread(0.001, 0.03))

    def type_commands(connection: socket.socket) -> None:
        scene.pause(scene.spread(0.05, 2))
        for turn in scene.every(gap, 0.8, times):
            command, _ = scene.pick(*exchanges[: len(exchanges) if turn else 4])
            connection.sendall(f"{command}\n".encode())
        scene.pause(1)
        scene.over.set()

    session(scene, (intruder, type_commands), (device, answer), port, reverse, f"prompt {prompt.strip()!r}")


@scenario("infiltration", takes=15)
def reverse_shell(scene: Scene) -> None:
    device, intruder = scene.pair(inward=0, outward=0.6)
    shell(scene, intruder, device, reverse=True)


@scenario("infiltration", takes=9)
def bind_shell(scene: Scene) -> None:
    intruder, device = scene.pair(inward=0.5, outward=0)
    shell(scene, intruder, device, reverse=False)


@scenario("infiltration", takes=8)
def staged_session(scene: Scene) -> None:
    """A dummy program crosses a bare connection, and short opaque exchanges follow."""
    reverse = scene.chance(0.75)
    intruder, device = scene.pair(inward=0.5, outward=0)
    program = dummy_program(scene)
    preamble = scene.rng.randbytes(126) if program.startswith(b"\x7f") else len(program).to_bytes(4, "little")

    def control(connection: socket.socket) -> None:
        connection.sendall(preamble)
        scene.pause(scene.spread(0.002, 1))
        connection.sendall(program)
        for _ in scene.every(scene.spread(0.2, 3), 0.9, scene.rng.randint(6, 16)):
            connection.sendall(scene.rng.randbytes(16 * scene.count(6, 20)))
            receive(connection)
        scene.over.set()

    def obey(connection: socket.socket) -> None:
        receive_exactly(connection, len(preamble) + len(program))
        while receive(connection):
            connection.sendall(scene.rng.randbytes(16 * scene.count(8, 80)))

    session(scene, (intruder, control), (device, obey), odd_port(scene), reverse, f"{len(program)} bytes staged")
