"""Readers for the text of an option. Each raises ValueError with what it expected."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from lanwarden import uci
from lanwarden.durations import DAY, HOUR, MINUTE

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

DEFAULT_PORT = 8420
_SECONDS = {"": 1, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY}


class Listen(NamedTuple):
    address: str  # empty for the LAN addresses
    port: int

    @property
    def url(self) -> str:
        return f"http://{f'[{self.address}]' if ':' in self.address else self.address}:{self.port}/"


def choice(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return text.lower()

    return read


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", text) and low <= int(text) <= high):
            raise ValueError(f"a whole number from {low} to {high}")
        return int(text)

    return read


def watts(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,4}([.,][0-9]{1,2})?", text):
        raise ValueError("watts, such as 2.7")
    return float(text.replace(",", "."))


def duration(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        match = re.fullmatch(r"([0-9]{1,9}) ?([smhd]?)", text.lower())
        if not match or not low <= (seconds := int(match[1]) * _SECONDS[match[2]]) <= high:
            raise ValueError(f"from {low} to {high} seconds, written like 90, 10m, 2h or 1d")
        return seconds

    return read


def network(text: str) -> Network:
    try:
        return ip_network(text.partition("%")[0], strict=False)
    except ValueError:
        raise ValueError("an address or a prefix, such as 192.168.1.20 or 192.168.1.0/24") from None


def mac(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}", text.lower()):
        raise ValueError("a MAC address, such as 02:00:00:00:00:07")
    return text.lower().replace("-", ":")


def network_or_mac(text: str) -> Network | str:
    for read in (mac, network):
        try:
            return read(text)
        except ValueError:
            continue
    raise ValueError("an address, a prefix or a MAC, such as 192.168.1.20, 192.168.1.0/24 or 02:00:00:00:00:07")


def interface(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,15}", text, re.ASCII):
        raise ValueError("the name of a network device, such as br-lan")
    return text


def listen(text: str) -> Listen:
    match = re.fullmatch(r"(?:(?:\[(.+)\]|([^:]*)):)?([0-9]{1,5})", text)
    address, port = (match[1] or match[2] or "", int(match[3])) if match else (text, DEFAULT_PORT)
    try:
        if port > 65535:
            raise ValueError(port)
        return Listen(address and str(ip_address("127.0.0.1" if address == "localhost" else address)), port)
    except ValueError:
        raise ValueError("PORT or ADDRESS:PORT, such as 8420, 192.168.1.1:8420 or [fd00::1]:8420") from None


def path(text: str) -> Path:
    if not text.startswith("/"):
        raise ValueError("an absolute path")
    return Path(text)


def url(*schemes: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        try:
            parts = urlsplit(text)
            if parts.scheme in schemes and parts.hostname and parts.port != 0 and re.fullmatch("[!-~]+", text):
                return text
        except ValueError:
            pass
        raise ValueError(f"a URL without spaces that starts with {' or '.join(f'{each}://' for each in schemes)}")

    return read


def boolean(text: str) -> bool:
    if text.lower() not in uci.TRUE + uci.FALSE:
        raise ValueError("1 or 0")
    return text.lower() in uci.TRUE


def hostname(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,253}", text, re.ASCII):
        raise ValueError("a host name without scheme or port, such as warden.home.arpa")
    return text.lower().rstrip(".")


def router(text: str) -> str:
    return url("https")(text if "://" in text else f"https://{text}")


def fingerprint(text: str) -> str:
    digits = text.rpartition("=")[2].replace(":", "").lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("the 64 hex digits of a SHA-256 fingerprint")
    return digits


def token(text: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", text):
        raise ValueError("up to 512 ASCII characters without spaces")
    return text
