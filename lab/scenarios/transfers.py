"""Honest traffic that is as heavy or as one-sided as a flood."""

import socket
import struct
from collections.abc import Callable

from lab import servers
from lab.catalogue import HEADERS_ONLY, scenario
from lab.host import Host
from lab.scene import HOME, Scene, throttle
from lab.standins.logins import ssh_with_key
from lab.standins.sockets import datagram_socket, dial, drain, receive_until, serve, serve_datagrams
from lab.standins.transcripts import dummy_program
from lanwarden.classes import BENIGN


@scenario(BENIGN, takes=8, snap=HEADERS_ONLY)
def speed_test(scene: Scene) -> None:
    client, server = scene.pair(inward=0, outward=0.7)
    port, megabits = scene.pick(5201, 8080, 443), scene.spread(8, 150)
    throttle(client, megabits)
    throttle(server, megabits)
    scene.daemon(server, port, "iperf3", "-s", "-p", port)
    udp = f"-u -b {megabits * 0.8:.0f}M"
    options = scene.rotate("-P 4", "-R -P 8", udp, "-R", "-P 16", f"{udp} -R", "--bidir", "")
    scene.begin(f"iperf3 {options} at {megabits:.0f} Mbit/s")
    scene.tool(client, "iperf3", "-c", scene.at(server), "-p", port, "-t", 4, *options.split())


def make_files(scene: Scene, host: Host, count: int, largest: int) -> str:
    for number in range(count):
        scene.write(host, f"files/{scene.word()}{number}.jpg", scene.rng.randbytes(scene.count(200, largest)))
    return f"{HOME}/files"


@scenario(BENIGN, snap=HEADERS_ONLY)
def backup(scene: Scene) -> None:
    client, server = scene.pair(inward=0.1, outward=0.3)
    ssh = ssh_with_key(scene, client, server)
    folder = make_files(scene, client, scene.count(10, 150), 150_000)
    throttle(client, scene.spread(3, 60))
    scene.begin("rsync over SSH")
    scene.tool(client, "rsync", "-r", "-e", " ".join(ssh[:-1]), folder, f"{servers.USER}@[{scene.at(server)}]:")


@scenario(BENIGN, takes=8, snap=HEADERS_ONLY)
def ftp_many_files(scene: Scene) -> None:
    client, server = scene.pair()
    port, files = servers.ftp(scene, server), scene.count(20, 200)
    folder = make_files(scene, client, files, 20_000)
    throttle(client, scene.spread(1, 30))
    mode = scene.rotate("on", "on", "on", "off")
    mirror = f"mirror -R -P {scene.pick(1, 1, 3)} {folder} up"
    scene.begin(f"{files} files, passive mode {mode}")
    lftp(scene, client, server, port, f"set ftp:passive-mode {mode}; {mirror}")


@scenario(BENIGN)
def ftp_program(scene: Scene) -> None:
    client, server = scene.pair(outward=0.3)
    port, mode = servers.ftp(scene, server), scene.pick("on", "on", "off")
    holder, verb = scene.pick((client, "put"), (server, "get"))
    scene.write(holder, f"{servers.USER}/setup", dummy_program(scene))
    scene.begin(f"{verb} a program, passive mode {mode}")
    name = f"{servers.USER}/setup" if holder is client else "setup"
    lftp(scene, client, server, port, f"set ftp:passive-mode {mode}; {verb} {name}")


def lftp(scene: Scene, client: Host, server: Host, port: int, commands: str) -> None:
    account, script = f"{servers.USER},{scene.password}", f"set net:max-retries 2; {commands}; quit"
    scene.tool(client, "lftp", "-u", account, "-e", script, f"ftp://{scene.endpoint(server, port)}")


def media_packet(scene: Scene, number: int, size: int) -> bytes:
    return struct.pack("!BBHII", 0x80, 96, number & 0xFFFF, number * 160, scene.seed) + scene.rng.randbytes(size)


@scenario(BENIGN, takes=9, snap=HEADERS_ONLY)
def camera_stream(scene: Scene) -> None:
    transport = scene.rotate("RTP over UDP", "RTSP over TCP", "UDP with no set-up")
    viewer, camera = scene.pair(inward=0.3, outward=0)
    port, rate, burst = scene.rng.randrange(5000, 60000), scene.pick(10, 15, 25, 30), scene.count(2, 25)
    serve_datagrams(scene, viewer, port, lambda _: None)

    def film(send: Callable[[bytes], object]) -> None:
        number = 0
        for frame in scene.every(1 / rate, 0.05):
            for left in reversed(range(burst * (1 if frame % rate else 5))):
                send(media_packet(scene, number, 1388 if left else scene.count(60, 1388)))
                number += 1

    def film_over_udp() -> None:
        with datagram_socket(scene) as udp:
            film(lambda data: udp.sendto(data, (scene.at(viewer), port)))

    def answer(connection: socket.socket) -> None:
        for number in range(3):
            receive_until(connection, b"\r\n\r\n")
            connection.sendall(f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1\r\n\r\n".encode())
        if transport == "RTP over UDP":
            film_over_udp()
        else:
            film(lambda data: connection.sendall(b"$\0" + len(data).to_bytes(2) + data))

    def watch() -> None:
        with dial(scene, camera, 554, seconds=60) as connection:
            for number, verb in enumerate(("DESCRIBE", "SETUP", "PLAY")):
                connection.sendall(f"{verb} rtsp://camera/live RTSP/1.0\r\nCSeq: {number}\r\n\r\n".encode())
                receive_until(connection, b"\r\n\r\n")
            drain(connection)

    serve(scene, camera, 554, answer)
    scene.begin(f"{transport}, {rate} frames a second")
    scene.act(*((camera, film_over_udp) if transport == "UDP with no set-up" else (viewer, watch)), seconds=15)


@scenario(BENIGN, takes=8, snap=HEADERS_ONLY)
def call(scene: Scene) -> None:
    """Voice, video or a game: steady small datagrams, both ways or only one."""
    ends = scene.pair(inward=0.3, outward=0.6)
    ports = {host: scene.rng.randrange(10000, 60000) for host in ends}
    rate, size, steady = scene.rotate((50, 160, True), (200, 1100, False), (60, 90, False), (350, 1316, True))
    muted = ends[1] if scene.chance(0.4) else None

    def speak(host: Host) -> None:
        other = ends[host is ends[0]]
        with datagram_socket(scene, port=ports[host]) as udp:
            for number in scene.every(5 if host is muted else 1 / rate, 0.1):
                data = media_packet(scene, number, size if steady else scene.rng.randint(size // 3, size))
                udp.sendto(data, (scene.at(other), ports[other]))

    scene.begin(f"{rate} datagrams a second{', one way' * bool(muted)}")
    scene.act_each(ends, speak, 15)
