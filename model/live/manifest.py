"""A table of labelled captures."""

import csv
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_network
from pathlib import Path

from lanwarden.capture.packets import mac_number
from lanwarden.classes import BENIGN, CLASSES
from lanwarden.config_values import Network
from lanwarden.errors import UserError

MANY = "many"
HTTP_FLOOD = "http_flood"  # a flood of requests from an unknown tool
FILE_NAME = "MANIFEST.tsv"
LARGEST = 16 << 20
_MAC = re.compile(r"(?<![\w:])(?:[0-9a-f]{2}:){5}[0-9a-f]{2}(?![\w:])")


@dataclass(frozen=True)
class Entry:
    path: Path
    label: str
    publisher: str
    attackers: tuple[Network, ...] = ()  # none for "many"
    attacker_macs: tuple[str, ...] = ()
    victims: tuple[Network, ...] = ()
    start: float = 0.0

    @property
    def is_attack(self) -> bool:
        return self.label != BENIGN

    @property
    def from_many(self) -> bool:
        return self.is_attack and not self.attackers and not self.attacker_macs

    @property
    def mac_numbers(self) -> list[int]:
        return list(map(mac_number, self.attacker_macs))

    @property
    def attack(self) -> str:
        """The class to train on."""
        return "dos_hulk" if self.label == HTTP_FLOOD else self.label


def read_manifest(path: Path) -> list[Entry]:
    """`path` is the table, or the folder that holds it. Tabs, commas and semicolons all separate columns."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        if path.stat().st_size > LARGEST:
            raise UserError(f"{path} is over {LARGEST >> 20} MB; name the table of captures, not a capture.")
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Name a manifest, or a folder with one.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save the manifest as UTF-8.") from error
    for skipped, line in enumerate(lines):
        for separator in "\t,;":
            names = [name.strip(' "').lower().replace(" ", "_") for name in line.split(separator)]
            if "file" in names and "class" in names:
                table = csv.reader(lines[skipped + 1 :], delimiter=separator)
                rows = [
                    (table.line_num + skipped + 1, dict(zip(names, map(str.strip, row), strict=False))) for row in table
                ]
                entries = [_entry(path, number, row) for number, row in rows if any(row.values())]
                if not entries:
                    raise UserError(f"{path} lists no captures; add a row for each.")
                return entries
    raise UserError(f"{path} has no header row with the columns file and class; add one.")


def _entry(manifest: Path, line: int, row: dict[str, str]) -> Entry:
    def fault(problem: str) -> UserError:
        return UserError(f"{manifest}, line {line}: {problem}.")

    def hosts(name: str) -> tuple[Network, ...]:
        found = []
        for word in re.findall(r"[^\s,;]+", _MAC.sub("", row.get(name, "").lower())):
            try:
                found += [] if word == MANY else [ip_network(word, strict=False)]
            except ValueError:
                raise fault(f"{word!r} in {name} is no address, network, MAC or {MANY!r}") from None
        return tuple(found)

    label, path = row.get("class", "").lower(), manifest.parent / row.get("file", "")
    if label not in (*CLASSES, HTTP_FLOOD):
        raise fault(f"the class {label!r} is unknown; use one of {', '.join(CLASSES)}")
    if not path.is_file():
        raise fault(f"there is no file {str(path)!r}; paths start at the manifest's folder")
    publisher = row.get("repo", "").partition("/")[0].lower() or manifest.resolve().parent.name
    if label == BENIGN:
        return Entry(path, label, publisher)
    if not row.get("attackers"):
        raise fault(f"an attack needs its attackers, or {MANY!r}")
    macs = _MAC.findall(f"{row['attackers']} {row.get('note', '') if label == 'arp_spoof' else ''}".lower())
    with suppress(KeyError, ValueError):
        if math.isfinite(start := float(row["attack_start"].replace(",", "."))):
            return Entry(path, label, publisher, hosts("attackers"), tuple(macs), hosts("victims"), start)
    raise fault(f"attack_start is {row.get('attack_start', '')!r}; give Unix time, such as 1700000000.25")
