"""What a scenario works with: its own hosts in a lab, its random draws, its clock and its label."""

import contextlib
import math
import os
import random
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import TypeVar

from lab.host import Host, LabError, Word, kill
from lab.network import Lab

Option = TypeVar("Option")

HOME = "/run/home"
MOST_REPEATS = 5000


class Over(Exception):
    """The scene has ended; whatever still runs in it unwinds."""


@dataclass(frozen=True)
class Label:
    time: float
    note: str
    attackers: tuple[str, ...] = ()
    victims: tuple[str, ...] = ()
    marker: bytes = b""  # a pattern in the first hostile payload, where a tool opens with harmless ones


class Scene:
    """Scenes that share a lab need different `index` values, below 32."""

    def __init__(self, lab: Lab, name: str, seed: int, index: int = 0) -> None:
        self.lab = lab
        self.seed = seed
        self.rng = random.Random(f"{name} {seed}")
        self.password = "".join(self.rng.choices("abcdefghkmnpqrstuvwxyz23456789", k=11))
        self.version = 4
        self.hosts: list[Host] = []
        self.label: Label | None = None
        self.over = threading.Event()
        self._index = index
        self._processes: list[subprocess.Popen[str]] = []
        self._threads: list[Future[None]] = []

    def pick(self, *options: Option) -> Option:
        return self.rng.choice(options)

    def rotate(self, *options: Option) -> Option:
        """Choose by seed, so that consecutive seeds cover every option."""
        return options[self.seed % len(options)]

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def spread(self, low: float, high: float) -> float:
        """A draw in which every order of magnitude is equally likely."""
        return math.exp(self.rng.uniform(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        return round(self.spread(low, high))

    def word(self, low: int = 3, high: int = 10, letters: str = "abcdefghijklmnopqrstuvwxyz") -> str:
        return "".join(self.rng.choices(letters, k=self.rng.randint(low, high)))

    def lan(self) -> Host:
        return self._join(self.lab.lan_host)

    def outside(self) -> Host:
        return self._join(self.lab.outside_host)

    def _join(self, make: Callable[[str], Host]) -> Host:
        self.hosts.append(make(f"s{self._index}h{len(self.hosts)}"))
        return self.hosts[-1]

    def pair(self, inward: float = 0.3, outward: float = 0.15, ipv6: float = 0.25) -> tuple[Host, Host]:
        """A client and a server. The shares say how often the client is outside, the server is, and IPv6 is used."""
        self.version = 6 if self.chance(ipv6) else 4
        draw = self.rng.random()
        client = self.outside() if draw < inward else self.lan()
        return client, self.outside() if draw > 1 - outward else self.lan()

    def crowd(self, answers: bool = False) -> tuple[Host, IPv4Network | IPv6Network]:
        """An outside host that holds 4,096 addresses, to be swept, forged or spoken from."""
        host = self.outside()
        block = self._index * 16
        first = f"198.{18 + block // 256}.{block % 256}.0/20"
        network = ip_network(first if self.version == 4 else f"2001:db8:{block + 1:x}::/116")
        self.lab.add_addresses(host, str(network))
        host.sysctl("ipv6/ip_nonlocal_bind", 1)
        if not answers:
            drop(host, f"{'ip' if self.version == 4 else 'ip6'} daddr {network}")
        return host, network

    def vacancies(self) -> IPv4Network:
        """The LAN, after giving its unused addresses to a host that never answers."""
        host = self.lan()
        host.sysctl("ipv4/conf/all/arp_ignore", 8)
        self.lab.add_addresses(host, str(self.lab.lan[0]))
        return self.lab.lan[0]

    def at(self, host: Host) -> str:
        return host.address(self.version)

    def endpoint(self, host: Host, port: int) -> str:
        return f"{host.ipv4}:{port}" if self.version == 4 else f"[{host.ipv6}]:{port}"

    def write(self, host: Host, name: str, content: str | bytes) -> str:
        path = host.path(f"{HOME}/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return f"{HOME}/{name}"

    def begin(
        self, note: str, attackers: Sequence[Host | str] = (), victims: Sequence[Host | str] = (), marker: bytes = b""
    ) -> None:
        """Say that the attack, or the benign activity, starts now. Only the first call counts."""

        def names(parties: Sequence[Host | str]) -> tuple[str, ...]:
            return tuple(party if isinstance(party, str) else self.at(party) for party in parties)

        self.label = self.label or Label(time.time(), note, names(attackers), names(victims), marker)

    def pause(self, seconds: float) -> None:
        if self.over.wait(seconds) or self.lab.closed.is_set():
            raise Over

    def every(self, gap: float, jitter: float = 0, times: int = MOST_REPEATS) -> Iterator[int]:
        """Count off turns `gap` seconds apart, give or take the share `jitter`."""
        due = time.monotonic()
        for turn in range(times):
            self.pause(max(0, due - time.monotonic()))
            yield turn
            due = max(due + gap * self.rng.uniform(1 - jitter, 1 + jitter), time.monotonic() - 0.05)

    def launch(self, host: Host, *command: Word) -> subprocess.Popen[str]:
        """Start a program that lasts no longer than the scene."""
        with host.path(f"{HOME}/output").open("a") as output:
            # Standard input stays open: ettercap spins at its end.
            process = host.spawn(
                "env", f"--chdir={HOME}", *command, stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        self._processes.append(process)
        with contextlib.suppress(OSError):  # where the kernel shares time by session, `nice` would not carry over
            Path(f"/proc/{process.pid}/autogroup").write_text(str(os.nice(0)))
        return process

    def daemon(self, host: Host, port: int, *command: Word, protocol: str = "tcp") -> None:
        self.launch(host, *command)
        try:
            host.wait_for_port(port, protocol)
        except LabError:
            raise _failure(host, command) from None

    def tool(self, host: Host, *command: Word, seconds: float = 30, check: bool = True) -> None:
        """Run a program until it ends or `seconds` have passed."""
        process = self.launch(host, *command)
        self._wait(lambda: process.poll() is not None, seconds)
        if check and process.poll():
            raise _failure(host, command)
        kill(process)

    def alongside(self, host: Host, function: Callable[[], object]) -> Future[None]:
        """Start a stand-in on a host. A lost connection ends it quietly; any other error fails the scene."""

        def guarded() -> None:
            with contextlib.suppress(Over, OSError):
                function()

        self._threads.append(host.start(guarded))
        return self._threads[-1]

    def act(self, host: Host, function: Callable[[], object], seconds: float = 30, copies: int = 1) -> None:
        """Run a stand-in until all its copies end or `seconds` have passed."""
        futures = [self.alongside(host, function) for _ in range(copies)]
        self._wait(lambda: all(future.done() for future in futures), seconds)

    def act_each(self, hosts: Sequence[Host], function: Callable[[Host], object], seconds: float = 30) -> None:
        futures = [self.alongside(host, partial(function, host)) for host in hosts]
        self._wait(lambda: all(future.done() for future in futures), seconds)

    def _wait(self, done: Callable[[], bool], seconds: float) -> None:
        start = time.monotonic()
        while not done() and (waited := time.monotonic() - start) < seconds:
            self.pause(min(0.2, 0.01 + waited / 10))

    def play(self, script: Callable[["Scene"], None]) -> None:
        try:
            with contextlib.suppress(Over):
                script(self)
        finally:
            self.over.set()
            for process in self._processes:
                kill(process)
        for thread in self._threads:
            if thread.done():
                thread.result()


def _failure(host: Host, command: Sequence[Word]) -> LabError:
    output = host.path(f"{HOME}/output").read_text(errors="replace")
    return LabError(f"{' '.join(map(str, command))} failed: {output[-400:]}")


def drop(host: Host, match: str) -> None:
    """Have a lab host silently discard the packets that an nftables expression matches."""
    chain = f"chain input {{ type filter hook input priority 0; {match} drop; }}"
    host.run("nft", f"table inet scene {{ {chain}; }}")


def throttle(host: Host, megabits: float) -> None:
    """Limit what a host sends, as a real link would."""
    host.run("tc", *f"qdisc replace dev eth0 root tbf rate {megabits * 1000:.0f}kbit burst 8k latency 200ms".split())
