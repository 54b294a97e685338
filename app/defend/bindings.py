"""Which MAC has used which address, as far as packets show. Packets can lie: `suspects` weighs what is here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lanwarden.capture import packets as columns
from lanwarden.capture.packets import Packets, mac_number, mac_text
from lanwarden.config_values import Address, Network
from lanwarden.defend.sightings import ANNOUNCED, RECEIVED, RECEIVED_FOREIGN, SENT, SENT_FOREIGN, Sieve, Sighting
from lanwarden.durations import MINUTE

MAX_BINDINGS = 4096  # kept from one minute to the next
NEW_PER_MINUTE = 2048  # of announced bindings, and as many of others
USERS_PER_ADDRESS = 4
ADDRESSES_PER_MAC = 64
MAX_GATEWAYS = 1024
MANY_BUCKETS = 4

# In minutes.
LIFETIME = 24 * 60
RECENT = 5
LONGEST_STEP = 60  # a longer one may be a corrected clock

Key = tuple[int, int]


@dataclass(slots=True)
class Binding:
    mac: int
    key: Key
    first: int
    last: int
    how: int

    @property
    def used(self) -> bool:
        return bool(self.how & (SENT | ANNOUNCED))

    @property
    def announced(self) -> bool:
        """By ARP or neighbour discovery, so the address is on this link."""
        return bool(self.how & ANNOUNCED)

    @property
    def confirmed(self) -> bool:
        return self.announced or self.how & (SENT | RECEIVED) == SENT | RECEIVED

    @property
    def address(self) -> Address:
        return columns.address(*self.key)


class Bindings:
    """Time here is `minute`: packet time in whole minutes, which never goes back."""

    def __init__(self) -> None:
        self.minute = 0
        self._sieve = Sieve()
        self._packet_minute: int | None = None
        self._by_address: dict[Key, dict[int, Binding]] = {}
        self._by_mac: dict[int, dict[Key, Binding]] = {}
        self._forwarders: dict[int, int] = {}  # MAC to minute
        self._foreign_sources: dict[int, tuple[int, int]] = {}  # MAC to minute and buckets
        self._size = 0
        self._room = [NEW_PER_MINUTE, NEW_PER_MINUTE]
        self._tidied = 0

    def __len__(self) -> int:
        return self._size

    def set_home(self, home: Iterable[Network]) -> None:
        self._sieve.set_home(home)

    def sift(self, packets: Packets) -> Iterator[Sighting]:
        """What these packets have to teach, for `learn`."""
        return self._sieve.sightings(packets)

    def learn(self, sighting: Sighting) -> None:
        time, how, mac, high, low = sighting
        packet_minute = int(time / MINUTE)
        minute = self.minute if packet_minute == self._packet_minute else self._advance(packet_minute)
        if how < SENT_FOREIGN:
            self._note(minute, how, mac, (high, low))
        elif how == RECEIVED_FOREIGN:
            if mac in self._forwarders or len(self._forwarders) < MAX_GATEWAYS:
                self._forwarders[mac] = self.minute
        elif mac in self._foreign_sources or mac in self._by_mac or len(self._foreign_sources) < MAX_GATEWAYS:
            last, buckets = self._foreign_sources.get(mac, (minute, 0))
            self._foreign_sources[mac] = self.minute, (buckets if minute - last <= 1 else 0) | 1 << low

    def users(self, address: Address) -> dict[str, Binding]:
        """The MACs that have sent from an address, the earliest first."""
        found = self._by_address.get(columns.halves(address), {})
        return {mac_text(mac): binding for mac, binding in found.items() if binding.used}

    def of(self, mac: str) -> list[Binding]:
        return [binding for binding in self._by_mac.get(mac_number(mac), {}).values() if binding.used]

    def macs(self) -> list[str]:
        return [mac_text(mac) for mac, held in self._by_mac.items() if any(each.confirmed for each in held.values())]

    def is_recent(self, minute: int) -> bool:
        return self.minute - minute <= RECENT

    def forwards(self, mac: str) -> bool:
        """Whether others hand it packets for outside addresses, as they do a router."""
        return mac_number(mac) in self._forwarders

    def knows_a_forwarder(self) -> bool:
        return bool(self._forwarders)

    def scatters(self, mac: str) -> bool:
        """Whether it has just sent from many addresses that nobody answers it on."""
        last, buckets = self._foreign_sources.get(mac_number(mac), (0, 0))
        strays = sum(not binding.confirmed and self.minute - binding.last <= 1 for binding in self.of(mac))
        return strays + (buckets.bit_count() if self.minute - last <= 1 else 0) >= MANY_BUCKETS

    def _note(self, minute: int, how: int, mac: int, key: Key) -> None:
        users = self._by_address.get(key)
        if users and (binding := users.get(mac)):
            if how != RECEIVED:
                if binding.how == RECEIVED:  # its place in line dates from its first use
                    users[mac] = users.pop(mac)
                binding.last = max(binding.last, minute)
            binding.how |= how
        elif (
            self._room[how >= ANNOUNCED]
            and len(users or ()) < USERS_PER_ADDRESS
            and len(self._by_mac.get(mac, ())) < ADDRESSES_PER_MAC * (1 + (how >= ANNOUNCED))
        ):
            self._room[how >= ANNOUNCED] -= 1
            self._add(Binding(mac, key, minute, minute, how))

    def _add(self, binding: Binding) -> None:
        self._by_address.setdefault(binding.key, {})[binding.mac] = binding
        self._by_mac.setdefault(binding.mac, {})[binding.key] = binding
        self._size += 1

    def _advance(self, packet_minute: int) -> int:
        step = 0 if self._packet_minute is None else packet_minute - self._packet_minute
        if step == -1:  # a late packet
            return self.minute - 1
        self._packet_minute = packet_minute
        self.minute += min(step, LONGEST_STEP) if step >= 0 else 1
        self._room = [NEW_PER_MINUTE, NEW_PER_MINUTE]
        if self._size > MAX_BINDINGS or self.minute - self._tidied >= LONGEST_STEP:
            self._tidy()
        return self.minute

    def _tidy(self) -> None:
        """Forget the old, and then the newest of the short-lived: a flood must not push out standing bindings."""
        self._tidied = self.minute
        alive = [
            binding
            for users in self._by_address.values()
            for binding in users.values()
            if self.minute - binding.last < (LIFETIME if binding.confirmed else LONGEST_STEP)
        ]
        if len(alive) > MAX_BINDINGS:
            ranked = sorted(alive, key=lambda each: (not each.confirmed, each.first == each.last, each.first))
            kept = set(map(id, ranked[:MAX_BINDINGS]))
            alive = [binding for binding in alive if id(binding) in kept]
        self._by_address, self._by_mac, self._size = {}, {}, 0
        for binding in alive:
            self._add(binding)
        self._forwarders = {mac: last for mac, last in self._forwarders.items() if self.minute - last < LIFETIME}
        self._foreign_sources = {mac: seen for mac, seen in self._foreign_sources.items() if self.is_recent(seen[0])}
