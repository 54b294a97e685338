from lanwarden.capture.packets import SLACK, Packets


def check_bounds(packets: Packets) -> None:
    """What the detector relies on when it slices a batch."""
    frame_end = packets.frame_at + packets.frame_held
    assert ((packets.frame_at >= 0) & (packets.frame_held >= 0) & (frame_end <= len(packets.data) - SLACK)).all()
    assert ((packets.payload_held >= 0) & (packets.payload_held <= packets.payload_size)).all()
    assert ((packets.payload_at >= 0) & (packets.payload_at + packets.payload_held <= frame_end)).all()
