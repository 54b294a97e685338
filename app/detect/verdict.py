"""What the detector tells the defence."""

from typing import NamedTuple

from lanwarden.capture.packets import Frame
from lanwarden.config_values import Address


class Verdict(NamedTuple):
    """An attack seen in one step. It repeats, about once a second, while the attack lasts."""

    time: float  # packet time at which the decision fell
    attack: str
    confidence: float
    certain: bool  # also past the stricter threshold, the one for blocking
    source: Address | None  # the initiator; None for many or forged sources, and for a spoofer of unknown address
    mac: str | None  # the MAC that the offending frames came from, if only one; a router's, for routed traffic
    target: Address | None  # None for a sweep
    reason: str  # a sentence of numbers and our own words, never text from the network
    proven: bool = False  # the source acknowledged the responder's sequence number in the offending connections
    answered: bool = False  # the target replied to the source in this step
    protocol: int | None = None  # IP protocol of the offending traffic
    port: int | None = None  # its target port, if it keeps to one
    claimed: tuple[Address, ...] = ()  # arp_spoof: the addresses that `mac` claimed falsely
    sample: tuple[Frame, ...] = ()  # a few of the offending packets
