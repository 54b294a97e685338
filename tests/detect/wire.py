"""Small hand-made traffic for the detector's tests. It never leaves memory."""

import socket
from itertools import count

import dpkt
import numpy as np

from lanwarden.capture.decode import decode
from lanwarden.capture.links import ETHERNET
from lanwarden.capture.packets import ACK, SLACK, SYN
from lanwarden.detect import features, steps
from lanwarden.detect.features import SLOW
from lanwarden.detect.ticks import Ticker

START = 1_700_000_000.0
CLIENT, SERVER = "192.168.1.10", "192.168.1.20"
_ids = count(1)


def mac_of(ip):
    return b"\x02\x00" + socket.inet_aton(ip)


def frame(source, target, segment, mac=None):
    protocol = {dpkt.tcp.TCP: 6, dpkt.udp.UDP: 17, dpkt.icmp.ICMP: 1}[type(segment)]
    source_ip, target_ip = socket.inet_aton(source), socket.inet_aton(target)
    ip = dpkt.ip.IP(src=source_ip, dst=target_ip, p=protocol, id=next(_ids) % 65536, data=segment)
    return bytes(dpkt.ethernet.Ethernet(src=mac or mac_of(source), dst=mac_of(target), data=ip))


def tcp(source, target, ports, flags, seq=1, ack=0, data=b"", mac=None, window=1000):
    segment = dpkt.tcp.TCP(sport=ports[0], dport=ports[1], flags=flags, seq=seq, ack=ack, win=window, data=data)
    return frame(source, target, segment, mac)


def udp(source, target, ports, data=b""):
    return frame(source, target, dpkt.udp.UDP(sport=ports[0], dport=ports[1], ulen=8 + len(data), data=data))


def arp(mac, claimed, about, reply=False, to=b"\xff" * 6):
    body = dpkt.arp.ARP(op=1 + reply, sha=mac, spa=socket.inet_aton(claimed), tha=to, tpa=socket.inet_aton(about))
    return bytes(dpkt.ethernet.Ethernet(src=mac, dst=to, type=dpkt.ethernet.ETH_TYPE_ARP, data=body))


def conversation(*messages, port=80, client_port=40000, ack=501):
    """A handshake, then messages that are (from the client, payload)."""
    up, down = (client_port, port), (port, client_port)
    frames = [
        tcp(CLIENT, SERVER, up, SYN, 100),
        tcp(SERVER, CLIENT, down, SYN | ACK, 500, 101),
        tcp(CLIENT, SERVER, up, ACK, 101, ack),
    ]
    sent, received = 101, ack
    for from_client, data in messages:
        if from_client:
            frames.append(tcp(CLIENT, SERVER, up, ACK, sent, received, data))
            sent += len(data)
        else:
            frames.append(tcp(SERVER, CLIENT, down, ACK, received, sent, data))
            received += len(data)
    return frames


def batch(frames, gap=0.001, start=START):
    sizes = np.array([len(each) for each in frames], np.int32)
    times = start + gap * np.arange(len(frames))
    links = np.full(len(frames), ETHERNET, np.uint16)
    return decode(
        b"".join(frames) + bytes(SLACK), times, links, (sizes.cumsum() - sizes).astype(np.int32), sizes, sizes
    )


def extract(batches):
    ticker, extractor = Ticker(), steps.Extractor()
    released = [*map(ticker.feed, batches), ticker.flush()]
    return [found for ticks in released if ticks and (found := extractor.extract(ticks))]


def peak(found, counted, scope="pair"):
    """The highest value of a count's longest sum, rounded."""
    declared = getattr(counted.sum, scope)
    column = features.column(counted, SLOW if SLOW in declared else max(declared), scope)
    return round(max(float(each.features[:, column].max()) for each in found))
